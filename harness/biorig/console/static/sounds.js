// A tester who is watching the sensor hears the result.

const NOTE_S = 0.12;
const TUNES = { present: [880], good: [660, 990], bad: [330, 220], open: [440, 440, 440] };

const button = document.getElementById("sound-tool");
let audio;

export function play(tune) {
  // A browser makes no sound before the first key or click.
  if (button.ariaPressed !== "true" || !navigator.userActivation.hasBeenActive) return;
  audio ??= new AudioContext();
  TUNES[tune].forEach((frequency, index) => {
    const at = audio.currentTime + index * 1.25 * NOTE_S;
    const note = new OscillatorNode(audio, { frequency, type: "triangle" });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.4, at).exponentialRampToValueAtTime(0.02, at + NOTE_S);
    note.connect(volume).connect(audio.destination);
    note.start(at);
    note.stop(at + NOTE_S);
  });
}

button.ariaPressed = localStorage.sound ?? "true";
button.addEventListener("click", () => {
  button.ariaPressed = localStorage.sound = button.ariaPressed !== "true";
  play("present");
});
