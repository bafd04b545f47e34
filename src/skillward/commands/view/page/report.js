const search = document.getElementById("search");

// Each list shows its first few matches. Rows start hidden, which spares laying out thousands.
const lists = [...document.querySelectorAll("[data-list]")].map((section) => {
  const items = [...section.querySelectorAll("[data-item]")].map((node) => ({
    node,
    text: `${node.dataset.item} ${node.textContent}`.toLowerCase(),
  }));
  const list = { section, items, limit: Number(section.dataset.list), more: section.querySelector(".more") };
  list.more.addEventListener("click", () => {
    const next = matching(list)[list.limit].node;
    list.limit += 200;
    show(list);
    next.querySelector("summary, a, button").focus();
  });
  return list;
});

function matching(list) {
  const words = search.value.toLowerCase().split(/\s+/);
  return list.items.filter((item) => words.every((word) => item.text.includes(word)));
}

function show(list) {
  const found = matching(list);
  const shown = new Set(found.slice(0, list.limit));
  const total = list.items.length.toLocaleString("en");
  for (const item of list.items) item.node.toggleAttribute("hidden", !shown.has(item));
  list.section.classList.toggle("empty", !found.length && !list.section.querySelector(".rows > .note"));
  list.section.hidden = Boolean(search.value) && !found.length && list.section.id !== "skills";
  list.section.querySelector(".count").textContent = search.value
    ? `${found.length.toLocaleString("en")} of ${total}`
    : list.items.length ? total : "";
  list.more.hidden = found.length <= shown.size;
  list.more.textContent = `Show ${Math.min(200, found.length - shown.size)} more`;
}

function find(text) {
  search.value = text;
  document.body.classList.toggle("searching", Boolean(text));
  lists.forEach(show);
}

function reveal(hash) {
  const node = document.getElementById(hash.slice(1));
  if (!node) return;
  if (node.offsetParent === null && search.value) find("");
  node.hidden = false;
  if (node.matches("details")) {
    node.open = true;
    node.querySelector("summary").focus();
  }
  node.scrollIntoView();
}

search.addEventListener("input", () => find(search.value));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") find("");
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("click", async (event) => {
  const control = event.target.closest("a, button");
  if (!control) return;
  if (control.hash) {
    event.preventDefault();
    reveal(control.hash);
  } else if (control.dataset.search) {
    find(control.dataset.search);
    search.focus();
  } else if (control.id === "theme") {
    const style = document.documentElement.style;
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  } else if (control.matches(".command")) {
    getSelection().selectAllChildren(control);
    await navigator.clipboard.writeText(control.textContent);
    control.classList.add("copied");
  }
});

find(search.value);
reveal(location.hash);
