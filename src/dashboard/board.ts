// Runs in Bull Board's page, before its own scripts.
const CHECK_MS = 2000;

// Bull Board takes the attribute for a path from the root.
document.querySelector('base')!.setAttribute('href', new URL(document.baseURI).pathname);

/** Bull Board would go on showing its last counts. The dashboard says what is wrong, and comes back when it is over. */
async function leaveOnTrouble(): Promise<void> {
  const reply = await fetch('.', { method: 'HEAD' }).catch(() => undefined);
  const to = location.href.slice(document.baseURI.length);
  // A browser that has no answer would show its own error in place of the dashboard.
  if (reply?.status === 401 || reply?.status === 503) location.replace(`../#/queues?${new URLSearchParams({ to })}`);
  else setTimeout(() => void leaveOnTrouble(), CHECK_MS);
}

setTimeout(() => void leaveOnTrouble(), CHECK_MS);
