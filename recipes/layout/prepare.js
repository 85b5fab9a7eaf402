// Changes a page so that Chromium's tags say what each block is.
(language) => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const isBlock = (node) => node.nodeType === 1 && !/^(inline|math|none)/.test(getComputedStyle(node).display);

  const texts = all("div, dt, dd, pre, center").filter((each) => ![...each.querySelectorAll("*")].some(isBlock));
  for (const each of texts) each.role = "paragraph";
  for (const each of all("pre")) each.dataset.kind = "code";
  for (const each of all("img")) each.alt = "picture";
  for (const each of all("table")) each.role = "table";
  for (const each of all("[data-kind]")) each.lang = `${language}-x-${each.dataset.kind}`;

  // An element that draws nothing gets no tag, and a table needs all of its cells.
  for (const cell of all("td, th")) {
    if (!cell.textContent.trim()) cell.insertAdjacentHTML("beforeend", "<span style='position:absolute'>&nbsp;</span>");
  }

  const width = (each) => each.getBoundingClientRect().width;
  const wide = all("main > .table").filter((each) => width(each.querySelector("table")) > width(each) + 1 || each.querySelector("tr").cells.length > 5);
  for (const each of wide) each.classList.add("wide");
  for (const each of all("main table")) {
    if (width(each) > width(document.body) + 1) (each.closest(".table") ?? each).remove();
  }
};
