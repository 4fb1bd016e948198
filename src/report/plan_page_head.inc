R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>keelson plan</title>
<style>
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2330; --faint: #5d6879;
  --line: #d8dde5; --needs: #b35900; --waits: #7a3fd1; --chosen: #0b62d6; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --card: #1e232b; --ink: #e4e8ee; --faint: #98a3b3; --line: #343c48;
    --needs: #f0a04b; --waits: #b58cf7; --chosen: #62a5ff; }
}
[data-verb] { --verb: #c79100; }
[data-verb=create] { --verb: #2e9e4f; }
[data-verb=change] { --verb: #2f7de1; }
[data-verb=unchanged] { --verb: #9aa3b0; }
[data-verb=replace], [data-verb=prune], [data-verb=fail] { --verb: #d93c3c; }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0; height: 100vh; display: grid; grid-template: auto minmax(0, 1fr) / minmax(0, 1fr) 400px;
  font: 13px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--page); }
button, input { font: inherit; color: inherit; }
button { cursor: pointer; background: none; border: 0; padding: 0; text-align: left; }
h1, h2, h3 { margin: 0; font-size: inherit; }
small, .faint { color: var(--faint); font-size: 12px; font-weight: normal; }
header { grid-column: 1 / -1; display: flex; flex-wrap: wrap; gap: 8px 14px; align-items: center;
  padding: 10px 16px; background: var(--card); border-bottom: 1px solid var(--line); }
h1 { font-size: 16px; }
#search { width: 300px; max-width: 100%; padding: 5px 9px; border: 1px solid var(--line); border-radius: 6px;
  background: var(--page); }
#verbs button { margin-right: 6px; padding: 3px 10px; border: 1px solid var(--verb); border-radius: 12px; }
#verbs [aria-pressed=false] { opacity: .5; text-decoration: line-through; }
main, aside { overflow: auto; }
#canvas { position: relative; padding: 4px 16px 24px; }
#arrows { position: absolute; inset: 0; width: 100%; height: 100%; pointer-events: none; fill: none; }
#arrows path { stroke-width: 1.5; opacity: .55; stroke: var(--tie); }
.needs { --tie: var(--needs); }
.waits { --tie: var(--waits); }
.round > h2 { margin: 14px 0 6px; font-size: 14px; }
.cards { columns: 250px; gap: 8px; }
.card { padding: 7px 10px; background: var(--card); border: 1px solid var(--line); border-radius: 8px;
  margin-bottom: 8px; break-inside: avoid; overflow-wrap: anywhere; }
summary { cursor: pointer; border-radius: 4px; }
summary i { display: inline-block; margin-left: 5px; padding: 0 6px; border-radius: 8px; font-size: 11px;
  font-style: normal; background: color-mix(in srgb, var(--verb) 22%, transparent); }
.object { display: block; width: calc(100% - 12px); margin: 2px 0 2px 12px; padding: 1px 6px;
  border-left: 3px solid var(--verb); border-radius: 3px; background: var(--page); }
.object:hover, aside button:hover { text-decoration: underline; }
.object.needs, .object.waits, summary.needs, summary.waits { box-shadow: 0 0 0 1.5px var(--tie); }
.object.chosen { box-shadow: 0 0 0 2.5px var(--chosen); font-weight: 600; }
aside { padding: 14px 16px; background: var(--card); border-left: 1px solid var(--line);
  overflow-wrap: anywhere; }
aside h2 { font-size: 15px; }
aside h3 { margin-top: 16px; color: var(--tie, inherit); }
aside p { margin: 4px 0; }
aside ol, aside ul { margin: 4px 0; padding-left: 24px; }
aside li { margin-bottom: 6px; }
aside li > button { vertical-align: top; }
aside button { color: var(--chosen); }
aside small { display: block; }
@media (max-width: 800px) { body { grid-template: auto minmax(0, 3fr) minmax(0, 2fr) / 100%; } }
</style>
<header>
  <h1>keelson plan</h1>
  <input id="search" type="search" aria-label="Search" placeholder="Search kinds, namespaces and names">
  <span id="verbs"></span>
  <span id="count" class="faint" role="status"></span>
</header>
<main><div id="canvas"><div id="rounds"></div><svg id="arrows" aria-hidden="true"></svg></div></main>
<aside id="panel" aria-live="polite"><noscript>This page needs JavaScript.</noscript></aside>
)html"
