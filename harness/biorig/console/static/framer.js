// Cropping and masking a picture: by dragging on it, or by its number fields.
// An area is left, top, width and height, in per cent of the whole picture.

const LONGEST_SIDE = 1000;
const LEAST_DRAG = 1; // per cent; less is a click
const FIRST_AREA = { crop: [10, 10, 80, 80], mask: [30, 30, 40, 20] };

const tenths = (number) => Math.round(10 * number) / 10;

export class Framer {
  #image = null;
  #turn = 0; // so that a picture that was overtaken is dropped

  constructor(root) {
    const part = (selector) => root.querySelector(selector);
    Object.assign(this, { root, canvas: part("canvas"), rows: part(".areas"), tool: part("select"), unseen: part(".unshown") });
    root.addEventListener("input", () => this.#changed());
    root.addEventListener("click", ({ target }) => {
      const { adds, removes } = target.dataset;
      if (adds) this.#add(adds, FIRST_AREA[adds]).querySelector("input").focus();
      if (removes === undefined) return;
      target.closest("fieldset").remove();
      this.tool.focus();
      this.#changed();
    });
    this.canvas.addEventListener("pointerdown", (event) => this.#drag(event));
  }

  get framing() {
    const areas = (kind) =>
      [...this.rows.querySelectorAll(`[data-kind=${kind}]`)].map((row) => [...row.querySelectorAll("input")].map((each) => each.valueAsNumber));
    return { crop: areas("crop")[0], masks: areas("mask") };
  }

  // `source` is an address, the promise of a file, or nothing.
  async show(source, { crop, masks = [] } = {}) {
    const mine = ++this.#turn;
    this.#image = null;
    this.root.hidden = !source;
    this.canvas.hidden = this.unseen.hidden = true;
    this.rows.replaceChildren();
    if (crop) this.#add("crop", crop);
    for (const mask of masks) this.#add("mask", mask);
    this.#changed();
    if (!source) return;
    const file = source instanceof Promise ? source : fetch(source).then((response) => response.blob());
    let failure;
    const image = await file.then(createImageBitmap).catch((error) => void (failure = error));
    if (mine !== this.#turn) return;
    (image ? this.canvas : this.unseen).hidden = false;
    this.unseen.textContent = failure?.message;
    if (!image) return;
    const scale = LONGEST_SIDE / Math.max(image.width, image.height);
    Object.assign(this.canvas, { width: Math.ceil(scale * image.width), height: Math.ceil(scale * image.height) });
    this.#image = image;
    this.#changed();
  }

  #add(kind, area) {
    if (kind === "crop") this.rows.querySelector("[data-kind=crop]")?.remove();
    const row = this.root.querySelector("template").content.firstElementChild.cloneNode(true);
    row.dataset.kind = kind;
    row.querySelector("legend").textContent = kind === "crop" ? "Crop" : "Mask";
    this.rows.append(row);
    this.#set(row, area);
    return row;
  }

  #set(row, area) {
    row.querySelectorAll("input").forEach((field, index) => (field.value = area[index]));
    this.#changed();
  }

  #drag(down) {
    const within = (at, from, length) => tenths(Math.min(Math.max((100 * (at - from)) / length, 0), 100));
    const point = ({ clientX, clientY }) => {
      const { left, top, width, height } = this.canvas.getBoundingClientRect();
      return [within(clientX, left, width), within(clientY, top, height)];
    };
    const [x, y] = point(down);
    let row;
    const follow = (event) => {
      const [toX, toY] = point(event);
      const area = [Math.min(x, toX), Math.min(y, toY), tenths(Math.abs(toX - x)), tenths(Math.abs(toY - y))];
      if (Math.min(area[2], area[3]) < LEAST_DRAG) return;
      if (row) this.#set(row, area);
      else row = this.#add(this.tool.value, area);
    };
    this.canvas.setPointerCapture(down.pointerId);
    this.canvas.addEventListener("pointermove", follow);
    this.canvas.addEventListener("lostpointercapture", () => this.canvas.removeEventListener("pointermove", follow), { once: true });
  }

  #changed() {
    for (const row of this.rows.children) {
      const [left, top, width, height] = row.querySelectorAll("input");
      [width.max, height.max] = [left, top].map((start) => tenths(100 - start.value));
    }
    this.root.querySelector("[type=hidden]").value = JSON.stringify(this.framing);
    if (this.#image) this.#draw();
  }

  #draw() {
    const { crop = [0, 0, 100, 100], masks } = this.framing;
    const context = this.canvas.getContext("2d");
    context.setTransform(this.canvas.width / 100, 0, 0, this.canvas.height / 100, 0, 0);
    context.clearRect(0, 0, 100, 100);
    context.drawImage(this.#image, 0, 0, 100, 100);
    context.fillStyle = "#000";
    for (const mask of masks) context.fillRect(...mask);
    const outside = new Path2D();
    outside.rect(0, 0, 100, 100);
    outside.rect(...crop);
    context.fillStyle = "#fffc";
    context.fill(outside, "evenodd");
  }
}
