"""Altering a saved file so that it is still a well-formed zip with the right checksums."""

import io
import json
import zipfile
import zlib

import numpy as np

import pytree


class Contents:
    """The members of a saved file. `fields` are those of the model."""

    def __init__(self, fit, path, keep_data):
        pytree.save(fit, path, keep_data)
        self.path = path
        with zipfile.ZipFile(path) as archive:
            self.members = {name: archive.read(name) for name in archive.namelist()}
        self.head, self.body = (json.loads(self.members.pop(name)) for name in ("format.json", "model.json"))
        (self.fields,) = self.body["model"].values()

    def change(self, place, change):
        """Apply `change` to the array or the value at a dotted place, such as "nodes.roots"."""
        *records, name = place.split(".")
        fields = self.fields
        for record in records:
            (fields,) = [fields[record]] if isinstance(fields[record], list) else fields[record].values()
        name = int(name) if name.isdigit() else name
        if not (isinstance(fields[name], dict) and "array" in fields[name]):
            fields[name] = change(fields[name])
            return
        member, buffer = f"{fields[name]['array']}.npy", io.BytesIO()
        np.save(buffer, change(np.load(io.BytesIO(self.members[member]))))
        self.members[member] = buffer.getvalue()

    def write(self, seal=True, compression=zipfile.ZIP_STORED):
        members = self.members | {"model.json": json.dumps(self.body, separators=(",", ":")).encode()}
        if seal:
            self.head["checksums"] = {name: zlib.crc32(data) for name, data in members.items()}
        with zipfile.ZipFile(self.path, "w", compression) as archive:
            for name, data in (members | {"format.json": json.dumps(self.head)}).items():
                archive.writestr(name, data)
        return self.path
