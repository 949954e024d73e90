/* Moves each body, and turns round those that have passed the wall. */
void bounce(float *restrict x, float *restrict v, int n, float wall)
{
    for (int i = 0; i < n; i++) {
        x[i] += v[i];
        if (x[i] > wall) {
            x[i] = 2 * wall - x[i];
            v[i] = -v[i];
        }
    }
}
