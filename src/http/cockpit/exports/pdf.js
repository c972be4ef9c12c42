// A PDF of A4 pages, each of which is one JPEG. As a picture, text in any language needs no embedded font.

const [WIDTH, HEIGHT] = [595, 842];

/** @param {{jpeg: Blob, width: number, height: number}[]} pages */
export function pdf(pages) {
  // Objects count from 1: the catalog, the list of pages, what each page draws, and then each page and its picture.
  const pageNumber = (/** @type {number} */ index) => 4 + 2 * index;
  const drawing = `${WIDTH} 0 0 ${HEIGHT} 0 0 cm /Picture Do`;
  const objects = [
    ["<< /Type /Catalog /Pages 2 0 R >>"],
    [
      `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, index) => `${pageNumber(index)} 0 R`).join(" ")}] >>`,
    ],
    [`<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`],
    ...pages.flatMap(({ jpeg, width, height }, index) => [
      [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 ${WIDTH} ${HEIGHT}] /Contents 3 0 R`,
        ` /Resources << /XObject << /Picture ${pageNumber(index) + 1} 0 R >> >> >>`,
      ],
      [
        `<< /Type /XObject /Subtype /Image /Width ${width} /Height ${height} /ColorSpace /DeviceRGB`,
        ` /BitsPerComponent 8 /Filter /DCTDecode /Length ${jpeg.size} >>\nstream\n`,
        jpeg,
        "\nendstream",
      ],
    ]),
  ];
  let body = new Blob(["%PDF-1.4\n"]);
  let offsets = "0000000000 65535 f \n";
  for (const [index, parts] of objects.entries()) {
    offsets += `${String(body.size).padStart(10, "0")} 00000 n \n`;
    body = new Blob([body, `${index + 1} 0 obj\n`, ...parts, "\nendobj\n"]);
  }
  const size = objects.length + 1;
  const end = `xref\n0 ${size}\n${offsets}trailer\n<< /Size ${size} /Root 1 0 R >>\nstartxref\n${body.size}\n%%EOF\n`;
  return new Blob([body, end], { type: "application/pdf" });
}
