/* Lists the particles within a cut-off of one point. */
int neighbours(int *restrict list, const float *x, const float *y, int n, float px, float py,
               float cutoff2)
{
    int found = 0;
    for (int j = 0; j < n; j++) {
        float dx = x[j] - px, dy = y[j] - py;
        if (dx * dx + dy * dy < cutoff2)
            list[found++] = j;
    }
    return found;
}
