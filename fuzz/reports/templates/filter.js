const [words, kind, state, shown] = ["words", "kind", "state", "shown"].map((id) =>
  document.getElementById(id),
);
const findings = [...document.querySelectorAll(".finding")].map((element) => ({
  element,
  text: element.textContent.toLowerCase(),
}));

function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/);
  let count = 0;
  for (const { element, text } of findings) {
    const matches =
      (!kind.value || element.dataset.kind === kind.value) &&
      (!state.value || element.dataset.state === state.value) &&
      wanted.every((word) => text.includes(word));
    element.hidden = !matches;
    count += matches;
  }
  shown.textContent = `${count} of ${findings.length}`;
}

function choose(newKind = "", newState = "") {
  [words.value, kind.value, state.value] = ["", newKind, newState];
  filter();
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target?.matches(".finding")) return;
  if (target.hidden) choose();
  target.open = true;
  target.scrollIntoView();
}

words.addEventListener("input", filter);
for (const select of [kind, state]) select.addEventListener("change", filter);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link?.hash === "#findings") choose(link.dataset.kind, link.dataset.state);
  else if (link) reveal(link.hash);
});
filter();
reveal(location.hash);
