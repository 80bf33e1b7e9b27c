// Conveniences on every page. The pages are complete without them.
"use strict";
(() => {
  for (const button of document.querySelectorAll("[data-copy]")) button.hidden = false;

  document.addEventListener("click", async ({ target }) => {
    const button = target.closest("[data-copy]");
    if (!button) return;
    const code = button.previousElementSibling;
    button.setAttribute("aria-live", "polite");
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A page served over plain http from another host has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });

  // Not every browser opens the <details> that a link leads into.
  function openTarget() {
    const target = document.querySelector(".entry > :target");
    if (!target) return;
    target.parentElement.open = true;
    target.scrollIntoView();
  }
  addEventListener("load", openTarget);
  addEventListener("hashchange", openTarget);

  // The address names the row that was opened last, of those that are still open.
  let opened = [];
  for (const entry of document.querySelectorAll(".entry")) {
    entry.addEventListener("toggle", () => {
      const { id } = entry.lastElementChild;
      opened = [...opened.filter((other) => other !== id), ...(entry.open ? [id] : [])];
      history.replaceState(null, "", opened.length ? `#${encodeURIComponent(opened.at(-1))}` : location.pathname + location.search);
    });
  }

  document.querySelector("[data-filter]")?.addEventListener("input", ({ target }) => {
    const words = target.value.toLowerCase().split(/\s+/);
    const rows = [...document.querySelectorAll(".overview tbody")];
    for (const row of rows) {
      const text = `${row.rows[0].textContent} ${row.dataset.case}`.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    const cases = (some) => new Set(some.map((row) => row.dataset.case)).size;
    target.closest(".filter").querySelector("[role=status]").textContent = `${cases(rows.filter((row) => !row.hidden))} of ${cases(rows)}`;
  });
})();
