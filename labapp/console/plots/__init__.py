"""Drawing signals, for the live view, the review and an import's preview.

`decimation.Zoomable` reduces a signal to about one lowest and one highest value for each pixel.
`signal_lanes.Plot` draws those outlines in lanes over one time axis, with shaded spans and dots.
`signal_lanes.Traces` is the frame that puts a caption beside each lane. `zoom_plot.ZoomPlot` is a
plot of a whole recording, which can be scrolled and zoomed.
"""
