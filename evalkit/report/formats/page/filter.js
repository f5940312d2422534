document.addEventListener("input", ({ target }) => {
  const section = target.closest(".evalkit .searchable");
  if (!section) return;
  const words = target.value.toLowerCase().split(/\s+/);
  const rows = [...section.querySelectorAll("tbody tr")];
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  section.querySelector("output").textContent = `${shown} of ${rows.length} rows`;
});
