"""The 214 features of the Augsburg Biosignal Toolbox (AuBT), which the picture study published.

`toolbox.aubt_features` computes them for one window. It takes the heart's from `ecg_features`, and
those of skin, muscles and breathing from `slow`. Both describe their series with
`series_statistics`. The names and definitions are in `features.picture_dictionary`.

The code reproduces the toolbox's results, oddities included. Tests hold it to reference values.
"""
