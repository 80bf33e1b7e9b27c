// What a pasted error says is wrong, and where. It mirrors complaints.py and frames.py in registry/diagnosis/.
"use strict";
(() => {
  const api = window.reproApi;
  const { pattern } = api;
  const [CONSIDERED, REACH, MOST_COMPLAINTS, LOOKED_BACK] = [200_000, 700, 6, 20_000];
  const WORDINGS = reproApiIndex.wordings.map(([subject, [source, flags]]) => [subject, new RegExp(source, `${flags}g`)]);

  const all = (name, text) => [...text.matchAll(pattern(name, "g"))];
  const whole = (name, text) => new RegExp(`^(?:${pattern(name).source})$`, pattern(name).flags).exec(text);
  const lineStart = (text, position) => (position ? text.lastIndexOf("\n", position - 1) + 1 : 0);

  function tidied(text) {
    const plain = reproFind.printable(text.slice(-CONSIDERED)).replace(pattern("quotes", "g"), "'").replace(pattern("margin", "g"), "");
    return plain.replaceAll("\xa0", " ").replaceAll("\\_", "_").replace(pattern("broken_name", "g"), (name) => name.replaceAll("\n", ""));
  }

  function* complaintsNear(text, landmark) {
    const start = Math.max(landmark.index - REACH, 0);
    const near = text.slice(start, landmark.index + landmark[0].length + REACH);
    for (const [subject, wording] of WORDINGS) {
      for (const found of near.matchAll(wording)) {
        const [{ name, owner = "", location = "", fewest, most }, position] = [found.groups, start + found.index];
        const takes = most ? [Number(fewest ?? most), Number(most)] : null;
        if (position <= landmark.index && landmark.index < position + found[0].length) yield { subject, name, owner, takes, position, location };
      }
    }
  }

  function isWarning(text, position) {
    const nextLine = text.indexOf("\n", position);
    return /warn/i.test(text.slice(lineStart(text, position), position)) && nextLine >= 0 && pattern("exception").test(text.slice(nextLine));
  }

  function complaintsIn(text) {
    const seen = all("landmark", text).slice(-200).reverse().flatMap((landmark) => [...complaintsNear(text, landmark)]);
    const ending = text.slice(-REACH).trim();
    if (!seen.length && ending.includes("\n")) return complaintsIn(text.slice(0, -REACH) + ending.replaceAll("\n", ""));
    const counting = seen.reverse().filter(({ position }) => !isWarning(text, position));
    const found = new Map(counting.map((complaint) => [[complaint.subject, complaint.name, complaint.owner].join(" "), complaint]));
    return [...found.values()].sort((one, other) => other.position - one.position).slice(0, MOST_COMPLAINTS);
  }

  function isRaised(text, position) {
    const line = text.slice(lineStart(text, position), position + 10);
    return pattern("exception").test(line) || !(/INFO|DEBUG|\d\d:\d\d/.test(line) || /skip|optional/i.test(line));
  }

  function lastRaised(text) {
    const named = all("exception", text).filter(({ index }) => !text.endsWith("raise ", index) && !text.endsWith("except ", index)).slice(-50);
    if (!named.length) return { exception: "", message: text, position: 0 };
    const lastLine = lineStart(text, named.at(-1).index);
    const last = named.find(({ index }) => index >= lastLine);
    const message = api.partition(text.slice(last.index + last[0].length), "Traceback (")[0];
    return { exception: last[1].toLowerCase() === "error" ? "" : last[1], message, position: last.index };
  }

  function moduleAt(path) {
    const installed = whole("installed", path);
    if (installed) return installed[1].replaceAll("/", ".").replace(/\.__init__$/, "");
    const parts = path.split(/[\s']/).at(-1).replace(/\/__init__$/, "").split("/").slice(-6);
    const modules = parts.slice(0, -1).map((_, start) => parts.slice(start).join("."));
    return modules.findLast((module) => api.providing(module)?.keys(parts.at(-1)).some((key) => key.isModule && key.dotted === module)) ?? "";
  }

  function allFrames(text, position) {
    const above = text.slice(Math.max(position - LOOKED_BACK, 0), position).split("Traceback (most recent call last)").at(-1);
    const frame = (file, module, name, source) => ({ file, module, top: api.headOf(module), function: name, source });
    const lazy = pattern("lazy_import").exec(above.slice(0, Math.max(above.lastIndexOf("\n"), 0)));
    if (lazy) return [frame("", api.headOf(lazy[1]), "", "")];
    const starts = [...all("frame", above), ...all("cell", above)].sort((one, other) => one.index - other.index);
    return starts.flatMap((found, place) => {
      const path = (found.groups?.path ?? "").replaceAll("\\", "/").replaceAll("//", "/");
      const [module, source] = [moduleAt(path), above.slice(found.index + found[0].length, starts[place + 1]?.index)];
      const file = path && `${path.split(/[/\s']/).at(-1)}.py`;
      return module || !whole("standard", path) ? [frame(file, module, api.leafOf(found.groups?.function ?? ""), source)] : [];
    });
  }

  const framesBefore = (text, position) => allFrames(text, position).filter((frame) => !whole("go_betweens", frame.function));

  function hookBefore(text, position) {
    const last = allFrames(text, position).at(-1);
    return last?.function.startsWith("__getattr") ? last.top : "";
  }

  Object.assign(api, { tidied, complaintsIn, isRaised, lastRaised, framesBefore, hookBefore });
})();
