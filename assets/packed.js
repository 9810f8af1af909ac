// Reads the numbers that app/frames/packing.py has packed.

export function unpack(packed, TypedArray = Float32Array) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new TypedArray(bytes.buffer);
}

/** A typed array for each name. */
export function unpackColumns(packed, names) {
  const numbers = unpack(packed);
  const count = numbers.length / names.length;
  return Object.fromEntries(names.map((name, index) => [name, numbers.subarray(count * index, count * (index + 1))]));
}
