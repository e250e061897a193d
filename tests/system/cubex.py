"""Reads a .cubex with Python's own tar and XML modules, by the format's description."""

import gzip
import re
import struct
import tarfile
from collections import Counter
from xml.etree import ElementTree

from harness import run

CODES = {"DOUBLE": "d", "FLOAT": "d", "MINDOUBLE": "d", "MAXDOUBLE": "d", "UINT64": "Q",
         "INT64": "q", "INTEGER": "q"}


def members_of(path):
    """tarfile refuses wrong checksums."""
    with tarfile.open(path, "r:") as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def anchor_of(members):
    text = members["anchor.xml"]
    return gzip.decompress(text) if text[:2] == b"\x1f\x8b" else text


class Report:
    def __init__(self, path):
        self.path = path
        self.members = members_of(path)
        self.root = ElementTree.fromstring(anchor_of(self.members))
        self.metrics = {metric.findtext("uniq_name"): metric
                        for metric in self.root.iter("metric")}
        self.parents = {child.findtext("uniq_name"): name for name, metric in self.metrics.items()
                        for child in metric.findall("metric")}
        regions = {region.get("id"): region.findtext("name")
                   for region in self.root.iter("region")}
        self.paths = [regions[cnode.get("calleeId")] for cnode in self.root.iter("cnode")]
        self.ranks = {int(location.get("Id")): int(group.findtext("rank"))
                      for group in self.root.iter("locationgroup")
                      for location in group.iter("location")}
        self.carts = {cart.get("name"): cart for cart in self.root.iter("cart")}

    def values(self, name):
        """An exclusive metric's values by region and rank."""
        metric, sums = self.metrics[name], Counter()
        assert metric.get("type") == "EXCLUSIVE"
        index = self.members.get(f"{metric.get('id')}.index")
        if not index:
            return sums
        order = "<" if index[11] else ">"
        data = self.members[f"{metric.get('id')}.data"][len("CUBEX.DATA"):]
        rows = struct.iter_unpack(f"{order}{len(self.ranks)}{CODES[metric.findtext('dtype')]}",
                                  data)
        for (path,), row in zip(struct.iter_unpack(f"{order}I", index[22:]), rows, strict=True):
            for location, value in enumerate(row):
                sums[self.paths[path], self.ranks[location]] += value
        return sums

    def total(self, name):
        return sum(self.values(name).values())

    def coords(self, name):
        """A topology's coordinates by location id."""
        return {int(coord.get("locId")): [int(word) for word in coord.text.split()]
                for coord in self.carts[name].iter("coord")}

    def check_narrow(self):
        """What CubeLib demands beyond XML."""
        text = self.members["anchor.xml"].decode()
        assert "<!" not in text and "&#" not in text and "'" not in text
        assert set(re.findall(r"<(\w+)[^<>]*/>", text)) <= {"attr", "dim"}
        assert len(self.root.findall("program/cnode")) == 1  # for pycubexr
        for tag, key in [("metric", "id"), ("region", "id"), ("cnode", "id"), ("location", "Id"),
                         ("locationgroup", "Id"), ("systemtreenode", "Id")]:
            ids = [int(element.get(key)) for element in self.root.iter(tag)]
            assert ids and ids == list(range(len(ids)))

    def total_by_cubelib(self, name):
        table = run("cube_dump", "-m", name, "-c", "all", "-z", "excl", "-t", "aggr", "-s", "csv2",
                    self.path).stdout.split()[2:]
        return sum(float(row.split(",")[1]) for row in table)
