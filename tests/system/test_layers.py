"""Includes point one way, and only cli/ prints or exits."""

import re

import pytest
from harness import BUILD, ROOT, run

SOURCES = ROOT / "src"
# What each folder stands on directly.
BELOW = {"cli": ["view", "keeper", "probe"], "view": ["formats", "replay"],
         "formats": ["analysis"], "replay": ["analysis"], "analysis": ["model"],
         "model": ["store"], "keeper": ["store"], "record": ["store"], "transport": ["base"],
         "probe": [], "store": ["base"], "base": []}


def reachable(layer):
    return {layer}.union(*map(reachable, BELOW[layer]))


@pytest.mark.parametrize("layer", sorted(path.name for path in SOURCES.iterdir() if path.is_dir()))
def test_a_layer_includes_only_those_below_it(layer):
    for path in (SOURCES / layer).rglob("*.[ch]"):
        for folder in re.findall(r'#\s*include\s*["<]([^/">]+)/', path.read_text()):
            assert folder != "..", path
            assert folder not in BELOW or folder in reachable(layer), f"{path} includes {folder}/"


@pytest.mark.parametrize("layer", ["store", "model", "analysis", "formats"])
def test_a_library_layer_neither_prints_nor_exits(layer):
    used = set(run("nm", "--undefined-only", BUILD / "src" / f"lib{layer}.a").stdout.split())
    assert not used & {"stdout", "stderr", "printf", "puts", "perror", "exit", "_exit"}
