const [words, shown] = ["words", "shown"].map((id) => document.getElementById(id));
const selects = [...document.querySelectorAll(".filter select")];
const findings = [...document.querySelectorAll(".finding")].map((element) => ({
  element,
  text: element.textContent.toLowerCase(),
}));

function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/);
  let count = 0;
  for (const { element, text } of findings) {
    const matches =
      selects.every(({ id, value }) => !value || element.dataset[id] === value) &&
      wanted.every((word) => text.includes(word));
    element.hidden = !matches;
    count += matches;
  }
  for (const others of document.querySelectorAll(".others")) {
    others.hidden = !others.querySelector(".finding:not([hidden])");
    others.open = others.previousElementSibling.hidden;
  }
  shown.textContent = `${count} of ${findings.length}`;
}

function choose(choices = {}) {
  words.value = "";
  for (const select of selects) select.value = choices[select.id] ?? "";
  filter();
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target?.matches(".finding")) return;
  if (target.hidden) choose();
  target.open = target.parentElement.open = true;
  target.scrollIntoView();
}

words.addEventListener("input", filter);
for (const select of selects) select.addEventListener("change", filter);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link?.hash === "#findings") choose(link.dataset);
  else if (link) reveal(link.hash);
});
filter();
reveal(location.hash);
