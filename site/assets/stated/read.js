// Reads an environment as people state it. This folder follows registry/stated/ file by file, takes its patterns
// from there at build time, and is held to it by tests/stated_vectors.toml. A text cannot name other files here.
"use strict";
window.reproStated = (() => {
  const { loadScript } = window.reproWidgets;
  // Each needs those before it.
  const PARTS = ["pep508", "environment", "requirement-lines", "labels", "conda", "listing", "projects", "locks"];
  const stated = { Unreadable: class extends Error {}, read, decode };
  const { Unreadable } = stated;
  let loaded, tomlLoaded;

  function revived(value) {
    if (Array.isArray(value)) return value.map(revived);
    if (value.set || value.map) return value.set ? new Set(value.set) : new Map(value.map);
    if (!value.pattern) return value;
    const compiled = (before, after, more = "") => new RegExp(`${before}(?:${value.pattern})${after}`, value.flags + more);
    const [anywhere, start, whole, every] = [compiled("", ""), compiled("^", ""), compiled("^", "$"), compiled("", "", "g")];
    return { search: (text) => anywhere.exec(text), match: (text) => start.exec(text), full: (text) => whole.exec(text), every };
  }

  async function loadParts() {
    await Promise.all([window.reproVersions ?? loadScript("assets/versions.js"), loadScript("data/upgrade/stated.js")]);
    const mapped = (object, change) => Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
    stated.constants = mapped(window.reproStatedConstants, (module) => mapped(module, revived));
    for (const part of PARTS) await loadScript(`assets/stated/${part}.js`);
  }

  // It comes only as a CommonJS module, which fills `exports`.
  async function loadToml() {
    stated.toml = window.exports = {};
    await loadScript("assets/vendor/smol-toml/smol-toml-1.9.1.js").finally(() => delete window.exports);
  }

  const tooLarge = () => new Unreadable(`It is too large: the limit is ${stated.constants.sources.MAX_ENVIRONMENT_BYTES / 2 ** 20} MiB.`);

  // A file as text. PowerShell's `>` writes UTF-16.
  async function decode(file) {
    await (loaded ??= loadParts());
    if (file.size > stated.constants.sources.MAX_ENVIRONMENT_BYTES) throw tooLarge();
    const bytes = new Uint8Array(await file.arrayBuffer());
    const encoding = bytes[0] === 0xff || bytes[1] === 0 ? "utf-16le" : bytes[0] === 0xfe || bytes[0] === 0 ? "utf-16be" : "utf-8";
    return new TextDecoder(encoding).decode(bytes);
  }

  async function read(pasted) {
    await (loaded ??= loadParts());
    const { locks, projects, conda_files, sources } = stated.constants;
    if (pasted.length > sources.MAX_ENVIRONMENT_BYTES) throw tooLarge();
    if (pasted.includes("\0")) throw new Unreadable("It is not text. Save it as UTF-8.");
    const text = pasted.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
    const unfenced = text.replaceAll("\xa0", " ").replace(sources.AROUND_A_FILE.every, "");
    if (locks.LOCK.search(unfenced) || projects.TOML.search(unfenced) || /^# \/\/\/ script/m.test(text)) await (tomlLoaded ??= loadToml());
    if (conda_files.TOP_KEY.search(unfenced)) await loadScript("assets/vendor/js-yaml/js-yaml-5.6.2.js");

    const found = new stated.Statements();
    const isStructured = [stated.readLock, stated.readProject, stated.readCondaFile].some((reader) => reader(found, unfenced));
    if (!isStructured) stated.readListing(found, text);
    const environment = found.environment();
    if (environment.packages.size === 0 && !environment.leftOut.some((line) => line.package && (line.doubtful || !line.unread))) {
      throw new Unreadable("It states no package versions. Give the output of pip freeze or conda list, or a lock or project file.");
    }
    return environment;
  }

  return stated;
})();
