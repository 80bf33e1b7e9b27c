// The pair picker of the index of grids.
"use strict";
(() => {
  const form = document.getElementById("grid-picker");
  if (!form) return;
  const grid = document.getElementById("grid");
  const sides = [...form.querySelectorAll("[data-side]")];

  function fill(chosen = []) {
    const { dataset } = grid.selectedOptions[0];
    form.action = grid.value;
    sides.forEach((select, side) => {
      select.name = select.previousElementSibling.textContent = dataset.packages.split(" ")[side];
      const options = dataset[select.dataset.side].split(" ").map((version) => new Option(version, version, false, version === chosen[side]));
      select.replaceChildren(new Option("any", ""), ...options);
    });
  }

  grid.addEventListener("change", () => fill());
  // A browser restores a form before its options exist, so Back would show one pair's name with another's releases.
  form.autocomplete = "off";
  form.addEventListener("change", () => history.replaceState([grid.value, ...sides.map((select) => select.value)], ""));
  addEventListener("pageshow", () => {
    const [page, ...chosen] = history.state ?? [];
    grid.selectedIndex = Math.max([...grid.options].findIndex((option) => option.value === page), 0);
    fill(chosen);
  });
})();
