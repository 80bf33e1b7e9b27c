// The home page's search box. Its data and its scripts are loaded only when someone turns to it.
"use strict";
(() => {
  const { loadScript, setQuery } = window.reproWidgets;
  const SCRIPTS = ["data", "versions", "vendor/minisearch/minisearch-7.2.0", "search/words", "find", "search/advice", "search/cards", "search/results"];
  const LONGEST_SHARED_QUERY = 120;
  const [PAUSE_BEFORE_CASES, PAUSE_BEFORE_HISTORY] = [60, 200];
  const query = document.getElementById("query");
  const matches = document.getElementById("matches");

  const load = () => Promise.all(SCRIPTS.map((script) => loadScript(`assets/${script}.js`)));
  const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

  function show({ status, items }, isBusy) {
    document.getElementById("match-count").textContent = status;
    const list = matches.querySelector("ol");
    // Whoever is already at a result keeps their place, if it stays as it is.
    if (items.length !== list.children.length || items.some((item, place) => !item.isEqualNode(list.children[place]))) list.replaceChildren(...items);
    matches.setAttribute("aria-busy", isBusy);
  }

  let searches = 0;

  async function search(isTyping) {
    const [text, number] = [query.value.trim(), ++searches];
    const isCurrent = () => number === searches;
    matches.setAttribute("aria-busy", true);
    if (isTyping) await pause(PAUSE_BEFORE_CASES);
    if (!isCurrent()) return;
    // A traceback holds private paths, so only a few words go into the address.
    setQuery(text && text.length <= LONGEST_SHARED_QUERY && !text.includes("\n") ? { q: text } : {});
    if (!text) return show({ status: "", items: [] }, false);
    try {
      await load();
    } catch (error) {
      return show({ status: `The search cannot run: ${error.message}`, items: [] }, false);
    }
    const { NOTHING_READ, readAbout, resultsFor } = window.reproResults;
    if (isCurrent()) show(resultsFor(text), true);
    if (isTyping) await pause(PAUSE_BEFORE_HISTORY);
    const read = isCurrent() && (await readAbout(text).catch((error) => ({ ...NOTHING_READ, failure: error.message })));
    if (isCurrent()) show(resultsFor(text, read), false);
  }

  // The search itself says so if they cannot be loaded.
  query.addEventListener("focus", () => load().catch(() => {}), { once: true });
  query.addEventListener("input", ({ inputType }) => search(inputType !== "insertFromPaste"));
  query.addEventListener("keydown", async (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || query.value.includes("\n")) return;
    event.preventDefault();
    await search(false);
    const pages = matches.querySelectorAll(":is([data-release], [data-name]) h3 a");
    if (pages.length === 1 && matches.querySelector("li").contains(pages[0])) pages[0].click();
  });
  query.value ||= new URLSearchParams(location.search).get("q") ?? "";
  addEventListener("pageshow", () => query.value && search(false));
})();
