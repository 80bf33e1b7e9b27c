// What a project asks for: pyproject.toml, Pipfile, pixi.toml, setup.cfg and a script's PEP 723 block.
"use strict";
((stated) => {
  const { canonical } = window.reproVersions;
  const { TOML, SETUP_CFG, NOT_INDEXES, PIPFILE_SETTINGS } = stated.constants.projects;
  const { Unreadable, isTable, takeLine, noteOtherFile } = stated;
  const isUnreleased = (source) => [source].flat().some((choice) => Object.keys(choice).some((key) => NOT_INDEXES.has(key)));

  function entries(table = {}) {
    if (!isTable(table)) throw new TypeError("a table was expected");
    return Object.entries(table);
  }
  const values = (table) => entries(table).map(([, value]) => value);

  // Names with their constraints, as Poetry, Pipenv and pixi write them.
  function takeTable(found, packages) {
    for (const [name, choices] of entries(packages).filter(([name]) => name !== "python")) {
      for (const details of [choices].flat().map((choice) => (typeof choice === "string" ? { version: choice } : choice))) {
        const text = name + stated.standardSpecifier(details.version ?? "*");
        const markers = [details.markers, details.platform && `sys_platform == '${details.platform}'`].filter(Boolean);
        const applies = stated.admitsPython(details.python ?? "", found.markerPython) && markers.every((marker) => found.appliesWithSomeExtras(marker));
        if (!applies) found.isElsewhere(text, name);
        else if (isUnreleased(details)) found.isUnreleased(text, name);
        else takeLine(found, text);
      }
    }
  }

  // Pipfile and Pipfile.lock differ only in their syntax. Any table but the settings is a category of packages.
  function takePipfile(found, pipfile) {
    const { requires = {} } = pipfile._meta ?? pipfile;
    found.statePython(requires.python_version || requires.python_full_version || "");
    for (const [category, packages] of entries(pipfile)) if (!PIPFILE_SETTINGS.has(category)) takeTable(found, packages);
  }

  function requirements({ project = {}, tool = {}, "dependency-groups": groups }) {
    const lists = [
      project.dependencies,
      ...values(project["optional-dependencies"]),
      ...values(groups),
      ...["dev", "constraint", "override"].map((kind) => tool.uv?.[`${kind}-dependencies`]),
      tool.rye?.["dev-dependencies"],
      ...values(tool.pdm?.["dev-dependencies"]),
      ...values(tool.hatch?.envs).flatMap((environment) => [environment.dependencies, environment["extra-dependencies"]]),
    ];
    return lists.flatMap((list = []) => list.filter((entry) => !entry["include-group"]));
  }

  function takeDynamic(found, dynamic, tool) {
    for (const key of ["dependencies", "optional-dependencies"].filter((field) => dynamic.includes(field) && !tool.poetry?.dependencies)) {
      const declared = tool.setuptools?.dynamic?.[key];
      if (!declared) found.cannotRead(`dynamic ${key}`, { reason: "only a build of the project can tell them", unread: "reference" });
      else for (const name of (key === "dependencies" ? [declared] : values(declared)).flatMap(({ file }) => file)) noteOtherFile(found, name);
    }
  }

  function takePixi(found, table) {
    for (const [name, spec] of entries(table.dependencies)) stated.takeCondaSpec(found, `${name} ${isTable(spec) ? (spec.version ?? "*") : spec}`);
    takeTable(found, table["pypi-dependencies"]);
    for (const part of [...values(table.feature), ...values(table.target)]) takePixi(found, part);
  }

  function takeToml(found, document) {
    if (document.packages || document["dev-packages"]) return takePipfile(found, document);
    const { project = {}, tool = {} } = document;
    const { poetry = {}, uv = {}, pixi = {} } = tool;
    found.allowPython(project["requires-python"] || poetry.dependencies?.python || "");
    const unreleased = entries(uv.sources).filter(([, source]) => isUnreleased(source)).map(([name]) => canonical(name));
    for (const text of requirements(document)) {
      const name = stated.parsed(text) && canonical(stated.parsed(text).name);
      if (unreleased.includes(name)) found.isUnreleased(text, name);
      else if (name !== canonical(project.name ?? "")) takeLine(found, text); // A project names itself to join its extras.
    }
    for (const table of [poetry, ...values(poetry.group)]) takeTable(found, { ...table.dependencies, ...table["dev-dependencies"] });
    for (const table of [document, pixi]) takePixi(found, table);
    takeDynamic(found, project.dynamic ?? [], tool);
    for (const member of uv.workspace?.members ?? []) noteOtherFile(found, `workspace member ${member}`);
  }

  // In an INI file, an indented line continues a value.
  function iniSections(text) {
    const sections = new Map();
    let section, key;
    for (const line of text.split("\n").filter((line) => !/^\s*([#;]|$)/.test(line))) {
      const [heading, setting] = [/^\s*\[(.+)\]/.exec(line), /^([^=:]+)[=:](.*)/.exec(line)];
      if (key && /^\s/.test(line)) section.set(key, `${section.get(key)}\n${line.trim()}`);
      else if (heading) [section, key] = [sections.set(heading[1], new Map()).get(heading[1]), null];
      else if (section && setting) section.set((key = setting[1].trim().toLowerCase()), setting[2].trim());
      else throw new SyntaxError(`${line.trim().slice(0, 60)} is no setting`);
    }
    return sections;
  }

  function takeSetupCfg(found, sections) {
    const options = sections.get("options");
    found.allowPython(options?.get("python_requires") ?? "");
    for (const value of [options?.get("install_requires") ?? "", ...(sections.get("options.extras_require")?.values() ?? [])]) {
      if (value.startsWith("file:")) for (const name of value.slice(5).split(",")) noteOtherFile(found, name);
      else for (const line of value.split("\n")) takeLine(found, line);
    }
  }

  function takeScript(found, text) {
    const block = /^# \/\/\/ script[ \t]*\n((?:#(?: .*)?\n)*)# \/\/\/[ \t]*$/m.exec(text);
    if (!block) throw new SyntaxError("its '# /// script' block is not closed");
    const script = stated.toml.parse(block[1].replace(/^# ?/gm, ""));
    takeToml(found, { project: script, tool: script.tool });
  }

  // Null unless the error says that the text is not in its format.
  function damage(error) {
    const isSyntax = error instanceof SyntaxError || (stated.toml?.TomlError && error instanceof stated.toml.TomlError);
    return isSyntax ? `${error.message.split("\n")[0]}${error.line ? ` (line ${error.line})` : ""}` : null;
  }

  // False if the text is no such file.
  function readProject(found, text) {
    try {
      if (SETUP_CFG.search(text)) takeSetupCfg(found, iniSections(text));
      else if (TOML.search(text)) takeToml(found, stated.toml.parse(text));
      else if (/^(#!|# \/\/\/)/.test(text) && /^# \/\/\/ script[ \t]*$/m.test(text)) takeScript(found, text);
      else return false;
    } catch (error) {
      if (!damage(error)) throw new Unreadable("It looks like a project's file, but its dependencies are malformed.", { cause: error });
      const first = text.split("\n").map((line) => line.trim()).find((line) => line && !line.startsWith("#"));
      if (!/^(#!|# \/\/\/)/.test(text) && !/^(\[|[\w.-]+\s*=\s)/.test(first)) return false; // A report that quotes such a file.
      throw new Unreadable(`It looks like a project's file, but is damaged: ${damage(error)}.`, { cause: error });
    }
    return true;
  }

  Object.assign(stated, { takePipfile, damage, readProject });
})(window.reproStated);
