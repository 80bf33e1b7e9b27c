// Rows of `conda list`, the specs of an environment.yml, conda-lock.yml and pixi.lock.
"use strict";
((stated) => {
  const { TABLE_ROW, EXPORT_ROW, DOTTED_BUILD_ROW, ADDRESS, SPEC, SPEC_WITH_CHANNEL, OF_PYTHON, NO_PYTHON_PACKAGE, SYSTEM_PACKAGE, INDEX_NAMES } =
    stated.constants.conda;
  const { dots, knownAs, parsed, takeLine, takeRequirement } = stated;
  const onIndex = (name) => INDEX_NAMES.get(name.toLowerCase()) ?? name;
  const isText = (node) => typeof node === "string";
  const isTable = (node) => typeof node === "object" && node !== null && !Array.isArray(node);
  const items = (node) => (Array.isArray(node) ? node : []);

  function isPythonPackage(name, build) {
    if (INDEX_NAMES.has(name) || stated.constants.labels.WELL_KNOWN.has(knownAs(name)) || OF_PYTHON.search(build)) return true;
    return !SYSTEM_PACKAGE.full(name) && (!build || build.includes("*"));
  }

  // Unless the text is conda's for sure, only a row whose build names Python is taken for one.
  function takeCondaRow(found, text, line, isConda) {
    const address = ADDRESS.full(text);
    const row = address ?? TABLE_ROW.full(text) ?? DOTTED_BUILD_ROW.full(text) ?? EXPORT_ROW.full(text);
    const build = row?.[3]?.toLowerCase() ?? "";
    if (row ? !(isConda || address || OF_PYTHON.search(build) || build.includes("cpython")) : !SPEC_WITH_CHANNEL.full(text)) return false;
    if (!row || (!build && dots(row[2]) < 2)) takeCondaSpec(found, text, line);
    else takeCondaPackage(found, row[1], row[2], build, text, line);
    return true;
  }

  function takeCondaPackage(found, spelling, version, build, text, line) {
    const name = spelling.toLowerCase();
    if (name === "python") found.statePython(version);
    else if (build.startsWith("dev_")) found.isUnreleased(text, name, line);
    else if (build.startsWith("pypi")) found.pin(name, version, text, line);
    else if (isPythonPackage(name, build)) found.pin(onIndex(name), version, text, line);
    else found.leaveOut(text, { reason: NO_PYTHON_PACKAGE, line, doubtful: false });
  }

  // What is asked of conda, such as `pytorch::pytorch=2.5.1=*cuda*`, `numpy 1.26.*` or `scipy>=1.11`.
  function takeCondaSpec(found, text, line) {
    const spec = SPEC.full(text.trim())?.groups;
    if (!spec) return found.cannotRead(text, { line, name: onIndex(/^[\w.-]*/.exec(text.split("::").at(-1))[0]) });
    const { operator = "", version = "", build = "" } = spec;
    const own = spec.name.toLowerCase();
    const name = onIndex(own);
    const isEquality = version && ["", "=", "=="].includes(operator) && !/[,|]/.test(version);
    const requirement = parsed(name + operator + version);
    if (isEquality && !version.includes("*") && (operator === "==" || build || dots(version) > 1)) takeCondaPackage(found, own, version, build, text, line);
    else if (own === "python") found.statePython(isEquality ? version : "");
    else if (!isPythonPackage(own, build)) found.leaveOut(text, { reason: NO_PYTHON_PACKAGE, line, doubtful: false });
    else if (isEquality) found.leaveOut(text, { reason: "to conda this is any such version", line, name, clauses: [`==${version.replace(/[.*]+$/, "")}.*`] });
    else if (requirement) takeRequirement(found, requirement, text, line);
    else found.cannotRead(text, { line, name });
  }

  function takeDependency(found, node) {
    if (isText(node)) takeCondaSpec(found, node);
    else if (isTable(node) && Object.keys(node).join() === "pip" && (Array.isArray(node.pip) || !node.pip)) {
      for (const item of items(node.pip)) takeLine(found, isText(item) ? item : "a nested entry");
    } else found.cannotRead("a nested entry", { unread: "reference" });
  }

  // Such a lock lists each package once for each platform, mostly at one version.
  function takeLocked(found, node) {
    const { name = "", version = "", conda, pypi, url = "", kind, manager } = Object.fromEntries(Object.entries(node).filter(([, value]) => isText(value)));
    const address = conda || pypi || url;
    const text = `${name} ${version}`.trim() || address;
    if (pypi !== undefined || kind === "pypi" || manager === "pypi" || manager === "pip") {
      if (address && !address.startsWith("http")) found.isUnreleased(text, name);
      else found.pin(name, version, text);
    } else if (!takeCondaRow(found, address, null, true)) found.cannotRead(text, { name });
  }

  // False if the text is no such file. It may still quote one, which is then read line by line.
  function readCondaFile(found, text) {
    if (!stated.constants.conda_files.TOP_KEY.search(text)) return false;
    let top;
    try {
      top = window.jsyaml.load(text, { schema: window.jsyaml.FAILSAFE_SCHEMA, json: true });
    } catch {
      return false;
    }
    const [specs, entries] = [items(top.dependencies), items(top.package ?? top.packages)];
    if (specs.length > 0) for (const spec of specs) takeDependency(found, spec);
    else if (entries.length > 0 && entries.every(isTable)) for (const entry of entries) takeLocked(found, entry);
    else return false;
    return true;
  }

  Object.assign(stated, { isTable, takeCondaRow, takeCondaPackage, takeCondaSpec, readCondaFile });
})(window.reproStated);
