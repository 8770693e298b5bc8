for (const section of document.querySelectorAll(".top")) {
  const body = section.querySelector("tbody");
  const headers = [...section.querySelectorAll("th")];
  const rows = [...body.rows];

  section.querySelector("input").addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    for (const row of rows) {
      row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
    section.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} shown`;
  });

  headers.forEach((header, column) => {
    header.addEventListener("click", () => {
      const direction = header.ariaSort === "ascending" ? -1 : 1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = direction > 0 ? "ascending" : "descending";
      const text = (row) => row.cells[column].textContent;
      const number = (row) => Number(text(row).replaceAll(",", ""));
      const order = header.classList.contains("n")
        ? (a, b) => number(a) - number(b)
        : (a, b) => text(a).localeCompare(text(b), undefined, { numeric: true });
      body.append(...rows.toSorted((a, b) => direction * order(a, b)));
    });
  });
}
