"""Write docs/cli.md from the commands' options, and docs/api.md from the signatures and docstrings."""

import inspect
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

import typer

import julei
from julei.api.variables import Variables
from julei.cli import app
from julei.report.figures import Plots

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Written by tools/reference.py. Change the {} and run it again. -->"
SHARED_BY = 2  # an option that this many commands take in the same words is listed once
RETURNED = (Plots, Variables)  # public, though only as what a call returns


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def entry(option):
    flags = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
    value = f" {option.metavar}" if option.metavar and option.param_type_name == "option" else ""
    name = option.metavar if option.param_type_name == "argument" else flags + value
    needed = option.required and option.param_type_name == "option"
    return f"`{name}`", option.help + " Required." * needed + " May be repeated." * option.multiple


def cli_page():
    commands, takers = typer.main.get_command(app).commands, defaultdict(list)
    for name, command in commands.items():
        for option in command.params:
            takers[entry(option)].append(name)
    shared = {key: names for key, names in takers.items() if len(names) >= SHARED_BY}

    def among(names):
        others = [name for name in commands if name not in names]
        return ", ".join(names) if len(names) <= len(others) else f"All but {', '.join(others)}" if others else "All"

    parts = [
        "# Command reference",
        NOTICE.format("options' help"),
        "`julei COMMAND --help` prints the same, and `julei --version` the version. "
        "Each command also takes its [shared options](#shared-options). "
        "Bad input exits with status 2 and one message.",
    ]
    for name, command in commands.items():
        arguments = [option.metavar for option in command.params if option.param_type_name == "argument"]
        own = [key for key in map(entry, command.params) if key not in shared]
        usage = f"`julei {name} {' '.join(arguments)} [options]`"
        parts += [f"## {name}", f"{usage}: {command.help}", table(["Option", "Meaning"], own)]
    rows = [(*key, among(names)) for key, names in shared.items()]
    return "\n\n".join([*parts, "## Shared options", table(["Option", "Meaning", "Commands"], rows)]) + "\n"


def call(name, function):
    """Its signature without types."""
    signature = inspect.signature(function)
    bare = [own.replace(annotation=own.empty) for own in signature.parameters.values() if own.name != "self"]
    return f"`{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}`"


def prose(thing):
    """Its own docstring as Markdown, without the examples."""
    text = re.split(r"^(?:Examples\n-+|>>>)", inspect.cleandoc(thing.__doc__ or ""), flags=re.M)[0]
    lead, *sections = re.split(r"^(\w+)\n-+\n", text, flags=re.M)
    parts = [" ".join(paragraph.split()) for paragraph in lead.split("\n\n")]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        rows = []
        for item in re.split(r"\n(?=\S)", body.strip()):
            first, _, rest = item.partition("\n")
            names, _, kind = first.partition(" : ")
            rows.append((f"`{names}`", ". ".join(filter(None, [kind, " ".join(rest.split())]))))
        parts.append(table([title, ""], rows))
    return [part for part in parts if part]


def members(cls):
    rows = []
    for name, member in vars(cls).items():
        function = member.func if isinstance(member, cached_property) else getattr(member, "fget", member)
        if not name.startswith("_") and inspect.isfunction(function):
            rows.append((call(name, member) if function is member else f"`{name}`", " ".join(prose(function))))
    told, bare = [row for row in rows if row[1]], [name for name, text in rows if not text]
    return [table(["Member", ""], told)] * bool(told) + [f"Also {', '.join(bare)}."] * bool(bare)


def described(name, thing):
    if inspect.isfunction(thing):
        return [call(name, thing), *prose(thing)]
    if hasattr(thing, "get_params"):
        ours = [cls for cls in thing.__mro__ if cls.__module__.startswith("julei.")]
        methods = {own for cls in ours for own in vars(cls) if not own.startswith(("_", "set_")) and own != "fit"}
        others = "".join(f", `{own}`" for own in sorted(methods | {"fit_predict"}))
        return [call(name, thing), *prose(thing), f"Methods: {call('fit', thing.fit)}{others}."]
    bases = [
        f"[`{base.__name__}`](#{base.__name__.lower()})" for base in thing.__bases__ if base.__name__ in dir(julei)
    ]
    inherited = [f"It is also {' and '.join(bases)}."] if bases else []
    made = [call(name, thing)] if thing is julei.Tree else []  # the others come only from calls
    return [*made, *prose(thing), *inherited, *members(thing)]


def api_page():
    public = {name: getattr(julei, name) for name in sorted(julei.__all__) if name != "metrics"}
    public |= {cls.__name__: cls for cls in RETURNED}
    groups = {"Functions": {}, "Results": {}, "Estimators": {}}
    for name, thing in public.items():
        title = "Functions" if inspect.isfunction(thing) else "Estimators" if hasattr(thing, "fit") else "Results"
        groups[title][name] = thing
    parts = [
        "# Python reference",
        NOTICE.format("docstrings"),
        "[Functions](#functions), [results](#results), [estimators](#estimators) and [indices](#indices). "
        "Keywords are named as the [command's options](cli.md) are, with `_` for `-`. `help()` adds examples.",
    ]
    for title, things in groups.items():
        parts.append(f"## {title}")
        for name, thing in things.items():
            parts += [f"### {name}", *described(name, thing)]
    indices = {name: getattr(julei.metrics, name) for name in julei.metrics.__all__}
    rows = [(call(name, own), " ".join(prose(own))) for name, own in indices.items() if inspect.isfunction(own)]
    return "\n\n".join([*parts, "## Indices", table(["In `julei.metrics`", ""], rows)]) + "\n"


PAGES = {"cli.md": cli_page, "api.md": api_page}

if __name__ == "__main__":
    for page, written in PAGES.items():
        (DOCS / page).write_text(written(), "utf-8")
