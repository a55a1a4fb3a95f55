"""The recall study's analysis: classifying the recalled emotion within a session.

`recall_accuracies.evaluate_recall` is the entry point. It scores every feature set and classifier
for each comparison of classes, and `corrected_p_values` corrects for trying so many.

`folds` cross-validates one session with the rules in `classifiers`. `class_differences` describes
how single features differ between the classes, for the report's figures.
"""
