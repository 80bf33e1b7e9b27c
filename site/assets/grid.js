// Shows a grid's answer for the release or the pair that the address names.
"use strict";
(() => {
  const { packages, versions, lines, cells, notes, options } = window.reproGrid;
  const byId = (id) => document.getElementById(id);
  const selects = [...byId("pair").elements];
  const table = document.querySelector(".pairs table");
  const newest = (side) => versions[side].length - 1;
  const pin = (at, side) => `${packages[side]}==${versions[side][at]}`;
  const minor = (version) => version.match(/^\d+(\.\d+)?/)?.[0].replace(/^\d+$/, "$&.0");

  // A place in the grid, or -1. A patch that the grid lacks is stood in for by another of its minor version.
  function place(side, asked) {
    if (asked === "latest") return newest(side);
    const patches = versions[side].filter((ours) => minor(ours) === minor(asked));
    const nearest = patches.find((ours) => ours.localeCompare(asked.split("+")[0], "en", { numeric: true }) >= 0);
    return versions[side].indexOf(nearest ?? patches.at(-1));
  }

  function answerFor(asked, places) {
    const lacking = places.indexOf(-1);
    if (lacking >= 0) {
      const isOlder = (ours) => ours.localeCompare(asked[lacking], "en", { numeric: true }) < 0;
      const nearest = [versions[lacking].findLast(isOlder), versions[lacking].find((ours) => !isOlder(ours))].filter(Boolean);
      const basis = `Of its releases, the nearest ${nearest.length > 1 ? "are" : "is"} ${nearest.join(" and ")}.`;
      return { answer: `The grid has no ${packages[lacking]} ${asked[lacking]}, so it cannot tell.`, basis };
    }
    const [row, column] = places;
    if (row === null || column === null) {
      const [side, at] = column === null ? [0, row ?? newest(0)] : [1, column];
      const [answer, basis, hasUnknown] = lines[side][at];
      return { answer, basis, command: hasUnknown && `repro grid ${pin(at, side)} ${packages[1 - side]} --run${options}` };
    }
    const [answer, note, isUnrun] = cells[row][column];
    const [basis, error] = notes[note];
    const pins = places.map(pin).join(" ");
    return { answer, basis, error, around: [lines[0][row][0], lines[1][column][0]], command: isUnrun && `repro grid ${pins} --run${options}` };
  }

  // For releases that the grid lacks. What is in the address goes into a command only if it looks like a version.
  function commandAdding(asked) {
    const named = asked.map((version, side) => (version === "latest" ? versions[side].at(-1) : version.split("+")[0]));
    if (named.every((version, side) => !version || versions[side].includes(version))) return null;
    if (!named.every((version) => /^(\d[\w.]*)?$/.test(version))) return null;
    return `repro grid ${packages.map((name, side) => (named[side] ? `${name}==${named[side]}` : name)).join(" ")} --run${options}`;
  }

  function say(id, text, target = byId(id)) {
    byId(id).hidden = !text;
    target.textContent = text || "";
  }

  function mark([row, column]) {
    for (const marked of table.querySelectorAll(".chosen")) marked.classList.remove("chosen");
    const line = row === null ? null : table.tBodies[0].rows[newest(0) - row];
    const at = (some) => (column === null || column < 0 ? null : some?.cells[column + 1]);
    for (const cell of [line?.cells[0], at(table.tHead.rows[0]), at(line)]) cell?.classList.add("chosen");
  }

  // Scrolls the picture, and not the page, to what is chosen.
  function centre() {
    const frame = table.parentElement;
    const from = frame.getBoundingClientRect();
    const [column, row] = ["thead", "tbody"].map((part) => table.querySelector(`${part} .chosen`)?.getBoundingClientRect());
    frame.scrollBy(column ? column.x - from.x - from.width / 2 : 0, row ? row.y - from.y - from.height / 2 : 0);
  }

  function show() {
    const query = new URLSearchParams(location.search);
    const asked = packages.map((name) => (query.get(name) ?? "").trim());
    const places = asked.map((version, side) => (version ? place(side, version) : null));
    const ours = places.map((at, side) => versions[side][at] ?? "");
    selects.forEach((select, side) => (select.value = ours[side]));
    const { answer, basis, error, around = [], command } = answerFor(asked, places);
    const standIns = packages.map((name, side) =>
      ours[side] && ![ours[side], "latest"].includes(asked[side]) ? `${name} ${asked[side]} is not in the grid, and may differ from ${ours[side]}, which is. ` : "",
    );
    say("answer", answer);
    say("basis", basis);
    say("error", error);
    say("stand-in", standIns.join(""));
    say("measure", commandAdding(asked) ?? command, byId("measure").querySelector("code"));
    say("chosen", asked.some(Boolean) && answer, byId("chosen").firstElementChild);
    byId("lines").hidden = !around.length;
    byId("lines").replaceChildren(...around.map((text) => Object.assign(document.createElement("li"), { textContent: text })));
    mark(places);
  }

  function choose(chosen) {
    const query = new URLSearchParams(packages.map((name, side) => [name, chosen[side]]).filter(([, version]) => version)).toString();
    history.pushState(null, "", location.pathname + (query && `?${query}`));
    show();
  }

  byId("pair").addEventListener("change", () => {
    choose(selects.map((select) => select.value));
    centre();
  });
  table.addEventListener("click", ({ target }) => {
    const cell = target.closest("td, th");
    if (!cell) return;
    // The answer above may grow, which must not move the picture from under the pointer.
    const { top } = table.getBoundingClientRect();
    choose([versions[0][newest(0) + 1 - cell.parentElement.rowIndex], versions[1][cell.cellIndex - 1]]);
    scrollBy(0, table.getBoundingClientRect().top - top);
  });
  addEventListener("popstate", show);
  show();
  centre();
})();
