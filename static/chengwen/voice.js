// Plays the open sentence from its document's recording.

// Subtitles often come a little after the first syllable.
export const MARGIN_S = 0.15;

let playing = null;

function player() {
  const audio =
    document.getElementById("voice") ?? document.body.appendChild(Object.assign(new Audio(), { id: "voice" }));
  audio.onpause = audio.onended = () => {
    if (audio.paused) playing?.setAttribute("aria-pressed", "false");
  };
  return audio;
}

/** A second press stops it. A sentence without times plays the recording from where it last stopped. */
export async function play(form) {
  const button = form.querySelector("[data-recording]");
  if (!button) return;
  const audio = player();
  if (!audio.paused && playing === button) return audio.pause();
  const { recording, start, end, failure } = button.dataset;
  if (audio.getAttribute("src") !== recording || audio.error) audio.src = recording;
  playing = button;
  button.setAttribute("aria-pressed", "true");
  try {
    // Told to play before it knows the file, the browser would begin at the start.
    if (!audio.readyState)
      await new Promise((resolve, reject) => Object.assign(audio, { onloadedmetadata: resolve, onerror: reject }));
    if (start) audio.currentTime = Math.max(start / 1000 - MARGIN_S, 0);
    await audio.play();
  } catch (error) {
    button.setAttribute("aria-pressed", "false");
    if (error.name === "AbortError") return;
    const message = Object.assign(document.createElement("p"), { textContent: failure });
    form.querySelector(".save-error").replaceChildren(message);
    return;
  }
  const watch = setInterval(() => {
    if (playing !== button || audio.paused) clearInterval(watch);
    else if (!button.isConnected || (end && audio.currentTime >= end / 1000 + MARGIN_S)) audio.pause();
  }, 20);
}
