export async function placeOrder(cart) {
  const headers = { "content-type": "application/json", authorization: "Bearer s3cr3t-t0ken-0f-the-shop" };
  const response = await fetch("/api/orders", {
    method: "POST",
    headers,
    body: JSON.stringify({ cart, password: "hunter2" }),
  });
  return response.ok ? "Ordered" : "Something went wrong";
}

export function loadRates() {
  return fetch(`http://localhost:${location.port}/api/rates`).then(
    (response) => response.text(),
    () => "No rates",
  );
}
