"""The participant's window. It runs in a process of its own: `python -m labapp.present`.

- `flow.present_session` goes through a session's script, from the consent page to the debrief.
- For each cue it makes a player (`players`, `questions`, `films`), which shows the cue and sends
  its events.
- Players work on a `stage.Stage`, which shows, waits and obeys the keys and the experimenter. It
  times flips with `flip_timing`, sounds with `sounds` and `speaker`, and codes with `trigger`.
- `pictures.image_of` turns a step's display into pixels, with `drawings` and `answer_boxes` on a
  Qt `canvas`, or with `picture_loading`. `decoder` supplies a clip's frames.
- `psychopy_window` is the only module that draws with PsychoPy. `opening` opens it, and `monitors`,
  `keyboard` and `desktop` deal with the operating system.

The system check runs `probe`, `speaker` and `sound_test` as processes too.
"""
