"""Measures the sound and the picture of a film clip.

`clip_content.content_features` decodes a clip, and hands each frame to `audio.SoundMeter` or
`video.PictureMeter`. Both keep running totals, so a long clip needs no more memory than a short
one. The picture is measured on small thumbnails: `bars` makes them without any black bars, and
`thumbnails` has the loops over their pixels.

The names and definitions are in `features.scenes.scene_dictionary.CONTENT`.
"""
