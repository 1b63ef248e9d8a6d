// A shop with ten defects, one for each test of defects.test.mjs.
import "./app.css";
import { loadRates, placeOrder } from "./api.js";
import { cartTotal } from "./cart.js";
import { exportReport } from "./legacy.js";
import { showPreview } from "./preview.js";
import { sortProducts } from "./search.js";
import { greeting } from "./user.js";

const cart = [
  { price: 20, quantity: 2 },
  { price: 5, quantity: "3" },
];
const actions = {
  greet: () => greeting({ id: 7 }),
  order: () => placeOrder(cart),
  rates: loadRates,
  total: () => cartTotal(cart),
  sort: () => sortProducts(1200).length,
  preview: showPreview,
  offline: async () =>
    (await navigator.serviceWorker.register("/worker.js")) && navigator.serviceWorker.ready.then(() => "ready"),
};
for (const [id, action] of Object.entries(actions)) {
  document.getElementById(id).addEventListener("click", () => {
    Promise.resolve(action()).then((text) => (document.getElementById("out").textContent = text));
  });
}
if (location.hash === "#report") exportReport(cart);
requestAnimationFrame(() => setTimeout(() => (document.getElementById("offer").style.height = "240px"), 60));
