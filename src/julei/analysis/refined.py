"""Splitting, merging and dropping clusters after the fit, so that the model does the same to new rows."""

from dataclasses import replace

import numpy as np

from julei.analysis.model import FittedModel
from julei.analysis.problem import Fitted, Problem
from julei.engine import progress
from julei.methods.limits import Limits
from julei.methods.refine import Refinement, refine
from julei.tables.wording import count, say


def refined(model: FittedModel, fitted: Fitted, problem: Problem, limits: Limits) -> tuple[FittedModel, Fitted]:
    progress.stage("Refining the clusters")
    found = refine(problem.objects, problem.masses, problem.eligible(1), fitted.labels, limits, problem.random(0, 3))
    fitted, k = replace(fitted, notes=[*fitted.notes, *_notes(found, limits)]), model.k
    if not (len(found.parents) or found.merges or found.dropped):
        return model, fitted
    centres = found.centres if problem.objects.measure or not len(found.parents) else problem.places[found.centres]
    pieces = {"parents": found.parents, "centres": centres, "numbers": found.finals[k:]} if len(found.parents) else {}
    endings = "_correlation", "_coefficient", "_order"  # of the scores that do not follow from the labels
    kept = {name: value for name, value in fitted.scores.items() if name.endswith(endings)}
    model = replace(model, numbers=found.finals[:k], pieces=pieces)
    return model, replace(fitted, labels=found.labels, scores=kept, medoids=None, regions=[])


def _notes(found: Refinement, limits: Limits) -> list[str]:
    notes = []
    if limits.split_loose is not None and not np.isnan(found.widest):
        done = say("Split {} into {}", count(len(np.unique(found.parents)), "loose cluster"), len(found.parents))
        done = done if len(found.parents) else say("No cluster was loose")
        notes.append(say("{}; the widest spread was {:.3g}.", done, found.widest))
    if not np.isnan(found.closest):
        done = say("Merged {} of close clusters", count(found.merges, "pair"))
        done = done if found.merges else say("No clusters were close")
        notes.append(say("{}; the closest centres were {:.3g} apart.", done, found.closest))
    if limits.drop_small is not None:
        rows = count(int(np.count_nonzero((found.labels < 0) & (found.pieces >= 0))), "row")
        done = say("Dropped {}, with {} (cluster -1).", count(found.dropped, "small cluster"), rows)
        notes.append(done if found.dropped else say("No cluster was too small."))
    return notes
