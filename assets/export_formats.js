// The two things that a browser can't write by itself: a PNG's resolution, and a zip file.

window.stook = window.stook || {};

(() => {
  const utf8 = (text) => new TextEncoder().encode(text);
  const REMAINDERS = Uint32Array.from({ length: 256 }, (_, value) => {
    for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
    return value;
  });
  const crc32 = (bytes) => ~bytes.reduce((sum, byte) => REMAINDERS[(sum ^ byte) & 255] ^ (sum >>> 8), -1);
  // A number's bytes, the lowest first
  const two = (number) => [number & 255, (number >>> 8) & 255];
  const four = (number) => [...two(number), ...two(number >>> 16)];

  /** The PNG with a pHYs chunk, after the signature and the header, which take 33 bytes. */
  stook.withResolution = (png, dpi) => {
    const perMetre = four(Math.round(dpi / 0.0254)).reverse();
    const content = [...utf8("pHYs"), ...perMetre, ...perMetre, 1];
    const chunk = Uint8Array.from([...four(9).reverse(), ...content, ...four(crc32(content)).reverse()]);
    return new Blob([png.slice(0, 33), chunk, png.slice(33)], { type: png.type });
  };

  /** A zip file of a Map from names to Blobs, uncompressed (PKWARE's APPNOTE, section 4.3). */
  stook.zipped = async (files) => {
    const now = new Date();
    const time = (now.getHours() << 11) | (now.getMinutes() << 5);
    const date = ((now.getFullYear() - 1980) << 9) | ((now.getMonth() + 1) << 5) | now.getDate();
    const [version, namesInUtf8, stored] = [20, 1 << 11, 0];
    const [entries, directory] = [[], []];
    let offset = 0;
    for (const [path, file] of files) {
      const [name, checksum] = [utf8(path), crc32(new Uint8Array(await file.arrayBuffer()))];
      const facts = [
        ...[version, namesInUtf8, stored, time, date].flatMap(two),
        ...[checksum, file.size, file.size].flatMap(four),
        ...[name.length, 0].flatMap(two),
      ];
      const header = Uint8Array.from([...four(0x04034b50), ...facts, ...name]);
      directory.push(...four(0x02014b50), ...two(version), ...facts, ...Array(10).fill(0), ...four(offset), ...name);
      entries.push(header, file);
      offset += header.length + file.size;
    }
    const counts = [0, 0, files.size, files.size].flatMap(two);
    const end = [...four(0x06054b50), ...counts, ...four(directory.length), ...four(offset), ...two(0)];
    return new Blob([...entries, Uint8Array.from([...directory, ...end])], { type: "application/zip" });
  };
})();
