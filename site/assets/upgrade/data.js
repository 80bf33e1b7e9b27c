// Loads what is known of each package, as site/upgrade_page.py writes it.
"use strict";
window.reproPackages = Object.create(null);
window.reproUpgradeData = (() => {
  const packages = new Map();
  const NOTHING = { releases: [], read: [], positions: new Map(), inGrids: [], cases: [], grids: [], requires: new Map(), imports: new Map() };

  const mapped = (object, change) => new Map(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
  // From runs of alike releases to a value for each.
  const along = (releases, runs) => new Map(runs.flatMap(([first, last, value]) => releases.slice(first, last + 1).map(({ version }) => [version, value])));

  function expanded({ releases, read, in_grids: inGrids, cases, grids, requires, imports }) {
    const byDevice = (devices) => mapped(devices, (runs) => along(releases, runs));
    const cellsOf = ({ versions: [rows, columns], cells }) => new Map(rows.map((row, i) => [row, along(columns.map((version) => ({ version })), cells[i])]));
    return {
      releases,
      read,
      positions: new Map(read.map(({ version }, position) => [version, position])),
      inGrids,
      grids: grids.map((grid) => ({ ...grid, cells: cellsOf(grid) })),
      cases: cases.map((entry) => ({ ...entry, states: byDevice(entry.states), errors: byDevice(entry.errors) })),
      requires: mapped(requires, (runs) => along(read, runs)),
      imports: mapped(imports, (names) => names.map((imported) => ({ ...imported, uses: along(read, imported.uses) }))),
    };
  }

  async function load(names) {
    const wanted = [...names].filter((name) => window.reproPicker.choicesOf(name) && !packages.has(name));
    await Promise.all(wanted.map((name) => window.reproWidgets.loadScript(`data/upgrade/packages/${name}.js`)));
    for (const name of wanted) if (!packages.has(name)) packages.set(name, expanded(window.reproPackages[name]));
  }

  const packageOf = (name) => packages.get(name) ?? NOTHING;
  // The position of a release among those that were read, or -1.
  function readAt(name, version) {
    const { read, positions } = packageOf(name);
    return positions.get(version) ?? read.findIndex((release) => window.reproVersions.same(release.version, version));
  }

  // Its spelling there.
  const readAs = (name, version) => packageOf(name).read[readAt(name, version)]?.version;

  const isUnread = (name, version) => packageOf(name).read.length > 0 && readAt(name, version) < 0;

  // A release after the last that was read is taken to need what that one does.
  function needsAnotherPython(name, version, python) {
    const { read } = packageOf(name);
    const release = window.reproVersions.isOlder(read.at(-1)?.version, version) ? read.at(-1) : read[readAt(name, version)];
    return Boolean(python && release) && !window.reproVersions.fitsPython(release.python, python);
  }

  function isInstallable(release, python) {
    const { parse, isPrerelease, fitsPython } = window.reproVersions;
    return !release.yanked && !isPrerelease(parse(release.version)) && (!python || fitsPython(release.python, python));
  }

  // Oldest first.
  const installable = (releases, python) => releases.filter((release) => isInstallable(release, python)).map((release) => release.version);

  return { load, packageOf, readAt, readAs, isUnread, needsAnotherPython, installable };
})();
