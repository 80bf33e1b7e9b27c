// Loads the API history when it is first asked for: the scripts, and then only the pieces that a question needs.
"use strict";
window.reproApiPieces = {};
window.reproApi = (() => {
  const { loadScript } = window.reproWidgets;
  const SCRIPTS = ["versions", "api/data/index", "api/store", "api/surface", "api/timelines"];
  const PARTS = {
    names: ["api/changes", "api/names", "vendor/minisearch/minisearch-7.2.0"],
    errors: ["api/changes", "api/complaints", "api/explanations", "api/classes", "api/missing", "api/calls", "api/raised", "api/diagnose", "api/mentions"],
  };
  const unpacked = new Map();

  class NotLoaded {
    constructor(names) {
      this.names = names;
    }
  }

  // The pieces' contents. Whoever lacks one is interrupted, and `ask` starts again once it is there.
  function pieces(names) {
    const lacking = names.filter((name) => !unpacked.has(name));
    if (lacking.length) throw new NotLoaded(lacking);
    return names.map((name) => unpacked.get(name));
  }

  async function load(name) {
    await loadScript(`assets/api/data/${name}.js`);
    const content = window.reproApiPieces[name];
    if (typeof content !== "string") return void unpacked.set(name, content);
    const text = atob(content);
    const bytes = new Uint8Array(text.length);
    for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
    const lines = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
    unpacked.set(name, lines ? lines.split("\n") : []);
  }

  async function ask(part, question) {
    await Promise.all([...SCRIPTS, ...PARTS[part]].map((script) => loadScript(`assets/${script}.js`)));
    for (;;) {
      try {
        return question(window.reproApi);
      } catch (error) {
        if (!(error instanceof NotLoaded)) throw error;
        await Promise.all(error.names.map(load));
      }
    }
  }

  return { ask, pieces };
})();
