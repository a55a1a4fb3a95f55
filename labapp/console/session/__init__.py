"""The views of one session, in the order in which the experimenter meets them.

1. `start_dialog` chooses the source, and what becomes of an unfinished session.
2. `arrival_page` asks the day's questions, and starts the recorder.
3. `check_page` judges the signals while the sensors are attached, and begins the session.
4. `run_page` follows the run, with the `prediction_panel`. With two screens, `handover` keeps the
   keyboard with the participant's window.
5. `finish_page` says what was saved.

`live_traces` draws the arriving signals in steps 3 and 4.
"""
