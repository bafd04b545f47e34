const search = document.getElementById("search");
let terms = [];

// Each list shows its first few matches. Rows start hidden, which spares laying out thousands.
// Only what has a `data-weight` is searched: the library's own words, and not the page's.
const lists = [...document.querySelectorAll("[data-list]")].map((section) => {
  const items = [...section.querySelectorAll("[data-item]")].map((node) => ({
    node,
    tags: node.dataset.item.split(" "),
    fields: [...node.querySelectorAll("[data-weight]")].map((field) => ({ field, text: field.textContent })),
  }));
  const list = { section, items, shown: [], limit: Number(section.dataset.list), more: section.querySelector(".more") };
  list.more.addEventListener("click", () => {
    const next = matching(list)[list.limit].node;
    list.limit += 200;
    show(list);
    (next.querySelector("summary, a, button") ?? next).focus();
  });
  return list;
});

// A word matches from its start, except in scripts that have no spaces. Quotes make a phrase.
function termsOf(text) {
  return [...text.matchAll(/["“”]([^"“”]*)["“”]?|\S+/g)]
    .map((match) => (match[1] ?? match[0]).trim())
    .filter(Boolean)
    .map((term) => {
      if (/^(is|rule):/.test(term)) return { tag: term };
      const words = term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "[\\s_-]+");
      return { pattern: new RegExp((/^[a-z]/i.test(term) ? "(?<![a-z])" : "") + words, "i") };
    });
}

function score(item, { tag, pattern }) {
  if (tag) return Number(item.tags.includes(tag));
  return item.fields.reduce((sum, { field, text }) => sum + pattern.test(text) * field.dataset.weight, 0);
}

function matching(list) {
  if (!terms.length) return list.items;
  for (const item of list.items) {
    const scores = terms.map((term) => score(item, term));
    item.score = scores.includes(0) ? 0 : scores.reduce((a, b) => a + b);
  }
  return list.items.filter((item) => item.score).sort((a, b) => b.score - a.score);
}

function mark({ node, fields }) {
  for (const old of node.querySelectorAll("mark")) old.replaceWith(old.textContent);
  node.normalize();
  const sources = terms.filter((term) => term.pattern).map((term) => term.pattern.source);
  const pattern = new RegExp(`(${sources.join("|")})`, "i");
  for (const { field } of sources.length ? fields : []) {
    for (const leaf of field.children.length ? [...field.children] : [field]) {
      const parts = leaf.textContent.split(pattern);
      const marked = (textContent) => Object.assign(document.createElement("mark"), { textContent });
      if (parts.length > 1) leaf.replaceChildren(...parts.map((part, n) => (n % 2 ? marked(part) : part)));
    }
  }
}

function show(list) {
  const found = matching(list);
  const total = list.items.length.toLocaleString("en");
  const shown = found.slice(0, list.limit);
  const focused = document.activeElement;
  for (const item of list.shown) item.node.hidden = true;
  for (const item of shown) {
    item.node.hidden = false;
    mark(item);
  }
  shown[0]?.node.parentNode.prepend(...shown.map((item) => item.node));
  focused.focus({ preventScroll: true });
  list.shown = shown;
  list.section.classList.toggle("empty", !found.length && !list.section.querySelector(".rows > .note"));
  list.section.hidden = terms.length > 0 && !found.length;
  list.section.querySelector(".count").textContent = terms.length
    ? `${found.length.toLocaleString("en")} of ${total}`
    : list.items.length ? total : "";
  list.more.hidden = found.length <= shown.length;
  list.more.textContent = `Show ${Math.min(200, found.length - shown.length)} more`;
}

function find(text) {
  search.value = text;
  terms = termsOf(text);
  document.body.classList.toggle("searching", terms.length > 0);
  lists.forEach(show);
  document.getElementById("nothing").hidden = lists.some((list) => !list.section.hidden);
}

// Shows a row that lies past its list's limit, without the rows before it.
function unhide(node) {
  const list = lists.find((one) => one.section.contains(node));
  const item = node.hidden && list?.items.find((one) => one.node === node);
  if (!item) return;
  list.shown.push(item);
  node.hidden = false;
  mark(item);
}

function reveal(hash) {
  const node = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!node) return;
  if (node.offsetParent === null && terms.length) find("");
  if (node.matches("details")) unhide(node), (node.open = true);
  else node.tabIndex = -1;
  (node.querySelector(":scope > summary") ?? node).focus({ preventScroll: true });
  node.scrollIntoView();
}

// Each step keeps the search, the place and the focus that Back returns to.
history.scrollRestoration = "manual"; // or a reload may scroll away from what its address names
const origins = [];
function go(hash, origin) {
  history.replaceState({ text: search.value, top: scrollY, origin: origins.push(origin) - 1 }, "");
  history.pushState(null, "", hash);
}

addEventListener("popstate", async ({ state }) => {
  await new Promise((done) => setTimeout(done)); // the browser first moves the focus to the address itself
  if (!state) return reveal(location.hash);
  if (state.text !== search.value) find(state.text);
  const origin = origins[state.origin];
  if (origin?.matches("summary")) origin.parentNode.open = false;
  origin?.focus({ preventScroll: true });
  scrollTo(0, state.top);
});

search.addEventListener("input", () => find(search.value));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    const focused = document.activeElement;
    find("");
    unhide(focused.closest("[data-item]") ?? focused);
    focused.focus({ preventScroll: true });
    if (focused !== document.body) focused.scrollIntoView({ block: "nearest" });
  }
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("click", async (event) => {
  const control = event.target.closest("a, button, summary");
  if (!control) return;
  if (control.matches("summary")) {
    if (!control.parentNode.open) go(`#${control.parentNode.id}`, control);
  } else if (control.hash) {
    event.preventDefault();
    go(control.hash, control);
    reveal(control.hash);
  } else if (control.dataset.search) {
    find(control.dataset.search);
    search.focus();
  } else if (control.id === "theme") {
    const style = document.documentElement.style;
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
    localStorage.setItem("skillward-theme", style.colorScheme);
  } else if (control.matches(".command")) {
    getSelection().selectAllChildren(control);
    await navigator.clipboard.writeText(control.textContent);
    document.querySelector(".copied")?.classList.remove("copied");
    control.classList.add("copied");
  }
});

find(search.value);
reveal(location.hash);
// Last, since a browser may refuse storage to a local file.
document.documentElement.style.colorScheme = localStorage.getItem("skillward-theme") ?? "";
