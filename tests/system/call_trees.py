"""Builds the programs of tests/programs/regions as a user would, and reads call trees."""

import struct
import tarfile
import xml.etree.ElementTree as xml
from collections import Counter

from harness import BUILD, ROOT, dump, ranktrace, run

INSTRUMENT = "-finstrument-functions"


def build(folder, compiler, source, *flags, name=None):
    output = folder / (name or f"{source.replace('.', '_')}_{compiler}")
    run(compiler, "-g", "-I", BUILD / "include", ROOT / "tests/programs/regions" / source,
        "-o", output, *flags, cwd=folder)
    return output


def paths_in_events(trace):
    """The visits of each call path, as "main/solve", over all threads."""
    visits = Counter()
    stacks = {}
    for event in dump(trace):
        stack = stacks.setdefault((event["rank"], event["thread"]), [])
        if event["event"] == "enter":
            stack.append(event["region"])
        elif event["event"] == "leave":
            visits["/".join(stack)] += event["count"]
            stack.pop()
    return +visits


def paths_in_profile(trace):
    """The same from the metric `visits` of the trace's export to Cube."""
    cubex = trace.with_suffix(".cubex")
    ranktrace("export", trace, "--format", "cubex", "-o", cubex, "--force")
    with tarfile.open(cubex) as archive:
        anchor = xml.parse(archive.extractfile("anchor.xml"))
        metric = next(metric for metric in anchor.iter("metric")
                      if metric.findtext("uniq_name") == "visits")
        index, data = (archive.extractfile(f"{metric.get('id')}.{part}").read()
                       for part in ("index", "data"))
    names = {region.get("id"): region.findtext("name") for region in anchor.iter("region")}
    paths = []

    def walk(node, above):
        path = [*above, names[node.get("calleeId")]]
        paths.append(path)
        for child in node.findall("cnode"):
            walk(child, path)

    for root in anchor.find("program").findall("cnode"):
        walk(root, [])
    # Where there are several roots, the export puts the program above them.
    paths = paths if paths[0] == ["main"] else [path[1:] for path in paths]
    rows = [row for row, in struct.iter_unpack("<I", index[22:])]
    form = "<d" if metric.findtext("dtype") in ("DOUBLE", "FLOAT") else "<Q"
    values = [value for value, in struct.iter_unpack(form, data[len("CUBEX.DATA"):])]
    width = len(values) // len(rows)
    visits = Counter()
    for place, row in enumerate(rows):
        visits["/".join(paths[row])] += int(sum(values[place * width:(place + 1) * width]))
    return +visits


def calls(report):
    return {region["name"]: region["calls"] for region in report["regions"]}
