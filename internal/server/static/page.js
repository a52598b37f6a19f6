// Keyboard shortcuts and small conveniences. Every page works without them.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const bugs = document.getElementById("bugs");
const help = document.getElementById("keys");

// A browser may refuse storage, and then nothing is remembered.
function stored(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(key, value);
    return window[storage].getItem(key);
  } catch {
    return null;
  }
}

// Selection

const boxes = (root) => all("input[name=bug][type=checkbox]", root);
const selected = () => boxes().filter((box) => box.checked);
const rows = () => all("li.row");
const currentRow = () => document.activeElement.closest("li.row");

function showSelection() {
  for (const selectAll of all("input.all")) {
    const own = boxes(selectAll.closest("section"));
    selectAll.parentElement.hidden = false;
    selectAll.checked = own.every((box) => box.checked);
    selectAll.indeterminate = !selectAll.checked && own.some((box) => box.checked);
  }
  const label = document.getElementById("selected");
  if (label) label.textContent = `${selected().length} selected`;
}

function focusRow(index) {
  const list = rows();
  list[Math.max(0, Math.min(index, list.length - 1))]?.querySelector(".title").focus();
}

if (bugs) {
  showSelection();
  bugs.addEventListener("change", ({ target }) => {
    if (target.matches(".all")) boxes(target.closest("section")).forEach((box) => (box.checked = target.checked));
    showSelection();
  });
  bugs.addEventListener("reset", () => setTimeout(showSelection));
  bugs.elements.target?.addEventListener("keydown", (event) => {
    if (event.key === "Enter") bugs.querySelector("[value=link]").click();
  });
  // After a decision, go on from the same place in the list.
  bugs.addEventListener("submit", () => stored("sessionStorage", "place", rows().indexOf(selected()[0]?.closest("li"))));
  const place = stored("sessionStorage", "place");
  if (place && document.querySelector(".notice")) focusRow(Number(place));
  stored("sessionStorage", "place", "");
}

// Forms

// A second click would decide twice, and one undo would then seem to do nothing.
let sending = false;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (sending) event.preventDefault();
  sending = true;
  setTimeout(() => (sending = false), 3000);
});

const notice = document.querySelector(".notice");
if (notice) {
  notice.querySelector(".dismiss").addEventListener("click", (event) => {
    event.preventDefault();
    notice.remove();
  });
  // Screen readers announce a change to a live region, not what it holds on load.
  const text = notice.querySelector("p");
  setTimeout(() => text.replaceWith(text.cloneNode(true)), 300);
}

const tabs = document.querySelector(".tabs");
if (tabs) tabs.scrollLeft = (tabs.querySelector("[aria-current]")?.offsetLeft ?? 0) - innerWidth / 3;

// Keys: an element names its own with data-key.

function press(key) {
  if (key === "j" || key === "k") {
    focusRow(rows().indexOf(currentRow()) + (key === "j" ? 1 : -1));
    return true;
  }
  const box = currentRow()?.querySelector("input[name=bug]");
  if (key === "x") {
    box?.click();
    return true;
  }
  const control = all("[data-key]").find((element) => element.dataset.key === key);
  if (!control) return false;
  if (control.closest(".bulk") && selected().length === 0) {
    if (!box) return false;
    box.click();
  }
  if (control.matches("input")) control.focus();
  else control.click();
  return true;
}

if (help) {
  const show = document.getElementById("show-keys");
  const use = document.getElementById("use-keys");
  show.hidden = false;
  show.addEventListener("click", () => help.showModal());
  use.checked = stored("localStorage", "keys") !== "false";
  use.addEventListener("change", () => stored("localStorage", "keys", use.checked));

  document.addEventListener("keydown", (event) => {
    if (help.open || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
    if (event.key === "Escape") {
      if (typing) event.target.blur();
      else bugs?.reset();
      return;
    }
    // A key that is held down may move, but must not decide about one bug after another.
    if (typing || !use.checked || (event.repeat && !"jk".includes(event.key))) return;
    if (press(event.key)) event.preventDefault();
  });
}
