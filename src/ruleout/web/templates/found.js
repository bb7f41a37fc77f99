"use strict";
// A search's link names a record and one of its lines. Unfold that line, select it and show it.
addEventListener("load", () => {
  const asked = new URLSearchParams(location.search);
  const record = document.getElementById(`r-${asked.get("record")}`);
  const words = asked.get("line")?.replace(/\.\.\.$/, "").split(" ").filter(Boolean);
  if (!record || !words?.length) return;
  const line = new RegExp(words.map((word) => word.replace(/\W/g, "\\$&")).join("\\s+"));
  const texts = document.createTreeWalker(record, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    const found = line.exec(text.data);
    if (!found) continue;
    for (let fold = text; (fold = fold.parentElement.closest("details")); ) fold.open = true;
    getSelection().setBaseAndExtent(text, found.index, text, found.index + found[0].length);
    const place = () => getSelection().getRangeAt(0).getBoundingClientRect();
    // A long output scrolls by itself, inside the page.
    const box = text.parentElement.closest("pre");
    const frame = box?.getBoundingClientRect();
    box?.scrollBy(place().left - frame.left - 40, place().top - frame.top - frame.height / 2);
    return scrollBy(0, place().top - innerHeight / 2);
  }
});
