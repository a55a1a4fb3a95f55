"""The film study's analysis: estimating a viewer's ratings of scenes.

`viewers.gather_audience` collects each participant's rated scenes, with their physiology and with
the content that `shown_clips` measures. `rating_errors.validate` then estimates each scene from the
others by the model in `regression`, for true and shuffled ratings. `rating_errors.score_table`
compares the errors with those of guessing the mean rating.
"""
