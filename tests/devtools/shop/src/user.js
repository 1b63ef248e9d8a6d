export function greeting(user) {
  return `Hello, ${user.profile.name}`;
}
