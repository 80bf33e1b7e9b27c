// uv.lock, poetry.lock, pdm.lock, pylock.toml, Pipfile.lock, and the JSON that pip and conda print.
"use strict";
((stated) => {
  const { LOCK, JSON_LIST, JSON_OBJECT, NOT_INDEXES } = stated.constants.locks;
  const quote = ({ name, version = "" }) => `${name.trim()} ${version}`;
  const isProject = ({ source, directory }) => [source?.editable, source?.virtual, directory?.path].includes(".");
  const noteProject = (found, entry) => found.leaveOut(quote(entry), { reason: "the project itself", name: entry.name, doubtful: false });

  function applies(found, entry, conflicts) {
    let markers = [entry["resolution-markers"], entry.marker, entry.markers].find((stated) => stated && stated.length !== 0) ?? [];
    // Poetry's, by group. A group that is not named has none.
    if (stated.isTable(markers)) markers = (entry.groups ?? []).every((group) => group in markers) ? Object.values(markers) : [];
    return markers.length === 0 || [markers].flat().some((marker) => found.appliesWithSomeExtras(marker, conflicts));
  }

  function takeEntry(found, entry, conflicts) {
    const { name, version, source = {} } = entry;
    const kinds = source.type ? [source.type] : Object.keys({ ...source, ...entry });
    if (!applies(found, entry, conflicts)) found.isElsewhere(quote(entry), name);
    else if (isProject(entry)) noteProject(found, entry);
    else if (kinds.some((kind) => NOT_INDEXES.has(kind)) || "editable_project_location" in entry) found.isUnreleased(quote(entry), name);
    else if ("build_string" in entry) stated.takeCondaPackage(found, name, version.trim(), entry.build_string, quote(entry));
    else if (name === "python") found.statePython(version);
    else found.pin(name, version.trim(), quote(entry));
  }

  function takeObject(found, document) {
    if (document._meta || document.default) return stated.takePipfile(found, document);
    // `pip inspect`, or `pip install --report`.
    found.statePython(document.environment?.python_version ?? "");
    for (const { metadata, is_direct, direct_url, installer } of document.installed ?? document.install) {
      if (is_direct || (direct_url && installer !== "conda")) found.isUnreleased(quote(metadata), metadata.name);
      else found.pin(metadata.name, metadata.version, quote(metadata));
    }
  }

  // uv's, such as extra-3-app-cpu.
  function nameInMarkers(conflicting) {
    const owner = `${conflicting.package.length}-${conflicting.package}`;
    const kind = ["extra", "group"].find((field) => field in conflicting);
    return kind ? `${kind}-${owner}-${conflicting[kind]}` : `project-${owner}`;
  }

  // uv.lock covers all platforms, and puts the markers on its edges. Null for a lock that has no project.
  function reached(found, entries, { members = [], requirements = [], "dependency-groups": groups = {} }, conflicts) {
    const roots = entries.filter((entry) => entry.source && (isProject(entry) || members.includes(entry.name)));
    if (roots.length === 0) return null;
    // A workspace whose root is no package keeps that root's groups in the manifest.
    roots.push({ dependencies: [requirements, ...Object.values(groups)].flat().map((edge) => ({ ...edge, extra: edge.extras })) });
    const waiting = roots.flatMap((entry) => [[entry, ""], [entry, "*"]]);
    const seen = new Map();
    for (const [entry, extra] of waiting) {
      if (seen.get(entry)?.includes(extra)) continue;
      seen.set(entry, [...(seen.get(entry) ?? []), extra]);
      const { dependencies = [], "optional-dependencies": optional = {}, "dev-dependencies": dev = {} } = entry;
      const edges = extra === "*" ? [...Object.values(optional), ...Object.values(dev)].flat() : extra ? (optional[extra] ?? []) : dependencies;
      for (const edge of edges.filter((edge) => applies(found, edge, conflicts))) {
        const agrees = (other) => ["version", "source"].every((key) => !(key in edge) || JSON.stringify(other[key]) === JSON.stringify(edge[key]));
        for (const target of entries.filter((other) => other.name === edge.name && agrees(other))) {
          waiting.push(...["", ...(edge.extra ?? [])].map((wanted) => [target, wanted]));
        }
      }
    }
    return seen;
  }

  function takeLock(found, lock) {
    found.allowPython(lock["requires-python"] || lock.metadata?.["python-versions"] || "");
    const entries = lock.package ?? lock.packages;
    const conflicts = (lock.conflicts ?? []).map((conflict) => conflict.map(nameInMarkers));
    const inUse = reached(found, entries, lock.manifest ?? {}, conflicts);
    for (const entry of entries) {
      if (inUse && !inUse.has(entry)) found.isElsewhere(quote(entry), entry.name);
      else if (lock.manifest?.members?.includes(entry.name)) noteProject(found, entry);
      else takeEntry(found, entry, conflicts);
    }
  }

  // False if the text is no such file.
  stated.readLock = (found, text) => {
    try {
      if (JSON_LIST.match(text)) for (const entry of JSON.parse(text)) takeEntry(found, entry);
      else if (JSON_OBJECT.match(text)) takeObject(found, JSON.parse(text));
      else if (LOCK.search(text)) takeLock(found, stated.toml.parse(text));
      else return false;
    } catch (error) {
      const fault = stated.damage(error) ? `is damaged: ${stated.damage(error)}` : "its entries are no packages";
      throw new stated.Unreadable(`It looks like a lock file or a JSON list, but ${fault}.`, { cause: error });
    }
    return true;
  };
})(window.reproStated);
