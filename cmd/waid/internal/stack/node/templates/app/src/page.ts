const form = document.querySelector("form")!;
const output = document.querySelector("output")!;

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const fields = new FormData(form);
  const response = await fetch("/api/quotes", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ grams: Number(fields.get("grams")), overnight: fields.has("overnight") }),
  });
  const answer = await response.json();
  output.textContent = response.ok ? `$${(answer.cents / 100).toFixed(2)}` : answer.error;
});
