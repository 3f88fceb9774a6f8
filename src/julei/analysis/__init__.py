"""The main job: prepare, choose, fit, judge, explain; and the saved model."""
