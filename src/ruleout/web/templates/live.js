"use strict";
(() => {
  const main = document.querySelector("main");
  const pulse = document.getElementById("pulse");
  // In milliseconds. A late answer is still taken, since a large page is slow to make.
  const PAUSE = 1000, LONGEST_PAUSE = 3000, LATE = 4000, LOST = 60000;

  // Changing nodes in place keeps what the reader has opened, scrolled, focused or selected.
  function morph(old, fresh) {
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
      return;
    }
    if (old.isEqualNode(fresh)) return;
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    const wanted = new Set([...fresh.children].map((child) => child.id));
    const named = new Map();
    for (const child of [...old.children]) {
      if (child.id && wanted.has(child.id)) named.set(child.id, child);
      else if (child.id) child.remove();
    }
    let next = old.firstChild;
    for (const child of [...fresh.childNodes]) {
      const alike = next && !next.id && next.nodeName === child.nodeName ? next : null;
      const match = child.id ? named.get(child.id) : alike;
      while (match && next && next !== match && !next.id) next = dropped(next);
      if (match && match === next) next = next.nextSibling;
      else old.insertBefore(match || child, next);
      if (match) morph(match, child);
    }
    while (next) next = dropped(next);
  }

  function dropped(node) {
    const after = node.nextSibling;
    node.remove();
    return after;
  }

  // A gap between two parts belongs to whatever holds them both, which may grow above the reader.
  function beingRead() {
    const line = innerHeight / 3;
    const parts = [...main.querySelectorAll("[id]")].filter((one) => one.checkVisibility());
    const at = document.elementFromPoint(innerWidth / 2, line)?.closest("[id]");
    const below = (one) => (!at || at.contains(one)) && one.getBoundingClientRect().top >= line;
    return parts.find((one) => below(one) && one.getBoundingClientRect().top < innerHeight) || at;
  }

  function update(fresh) {
    const opened = [...main.querySelectorAll("details[open]")].map((one) => one.id);
    const known = new Set([...main.querySelectorAll("details")].map((one) => one.id));
    const reading = beingRead();
    const top = reading?.getBoundingClientRect().top;
    morph(main, fresh);
    // A list that grows long is folded, which moves its records into new parents.
    for (const id of [...opened, reading?.id]) {
      let one = document.getElementById(id);
      if (one && opened.includes(id)) one.open = true;
      while ((one = one?.parentElement.closest("details"))) one.open ||= !known.has(one.id);
    }
    const now = reading && scrollY > 0 && document.getElementById(reading.id);
    if (now) scrollBy(0, now.getBoundingClientRect().top - top);
  }

  function say(word, tone) {
    if (pulse.textContent !== word) pulse.textContent = word;
    pulse.className = `pill ${tone}`;
    pulse.hidden = false;
  }

  async function look() {
    const headers = { "X-Ruleout-Version": main.dataset.version };
    const signal = AbortSignal.timeout(LOST);
    const reply = await fetch(location.href, { headers, cache: "no-store", signal });
    if (reply.status === 401) return location.reload();
    if (!reply.ok) throw new Error(reply.statusText);
    if (reply.status === 200) {
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      document.title = page.title;
      update(page.querySelector("main"));
    }
    say("live", "good");
  }

  async function watch() {
    const start = performance.now();
    const stalled = () => say("not updating", "bad");
    const late = setTimeout(stalled, LATE);
    if (!document.hidden) await look().catch(stalled);
    clearTimeout(late);
    // A page that is slow to make is asked for less often.
    setTimeout(watch, Math.min(LONGEST_PAUSE, Math.max(PAUSE, 2 * (performance.now() - start))));
  }

  say("live", "good");
  setTimeout(watch, PAUSE);
})();
