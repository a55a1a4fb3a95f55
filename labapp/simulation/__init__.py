"""The model participant: a made-up person whose signals and answers follow the stimuli.

It exists for rehearsals and tests. What a classifier scores on it says nothing about people.

- `model_participant.ModelParticipant` makes the signals piece by piece, as a device would. Their
  slow levels and responses come from `drives`, the EEG from `simulated_eeg`, and the blinks from
  `simulated_blinks`.
- `ratings` decides what the model feels in each trial, and what it answers.
- `simulated_session.simulate_session` makes a whole session without a window, with the events of
  `simulated_events`.
- `generated_clips.stand_in_clip` writes film clips whose content matches the model's feelings.

Every random number comes from a named seed, so the same names always make the same data. Changing
the order of the draws changes those data.
"""
