"""The statistics and classifiers behind a report. Tables and arrays go in, and numbers come out.

There is a subpackage for each question:

* `conditions`: do the conditions differ? Every study gets this analysis.
* `pictures`: can valence and arousal be predicted on a new day?
* `recall`: can the recalled emotion be predicted within a session?
* `scenes`: can a viewer's rating of a film scene be estimated?

`evaluate.evaluate` is the public entry point for a feature table. The subpackages share:

* `table_checks` and `feature_columns`, which check a feature table and find its features;
* `scaling`, `chi_square` and `fcbf`, which standardise and select features;
* `lda` and `svm`, the classifiers, which fit many labellings of the same trials at once;
* `chance` and `scores`, for permutation tests, intervals and group means;
* `parallel`, which spreads jobs over the cores, and `measuring`, which does so for sessions.

A *labelling* is one label for each trial: 0, 1, or -1 for none. Arrays of labellings have the true
labels in row 0 and permuted labels in the other rows, so one pass gives a score and its chance.
"""
