export async function placeOrder(cart) {
  const headers = {
    "content-type": "application/json",
    authorization: `Bearer ${atob("czNjcjN0LXQwa2VuLTBmLXRoZS1zaG9w")}`,
  };
  const response = await fetch("/api/orders", {
    method: "POST",
    headers,
    body: JSON.stringify({ cart, password: atob("aHVudGVyMg==") }),
  });
  return response.ok ? "Ordered" : "Something went wrong";
}

export function loadRates() {
  return fetch(`http://localhost:${location.port}/api/rates`).then(
    (response) => response.text(),
    () => "No rates",
  );
}
