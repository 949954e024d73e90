struct particle {
    float position, life;
};

/* Removes the particles whose life has run out. */
int cull_particles(struct particle *p, int n)
{
    int alive = 0;
    for (int i = 0; i < n; i++)
        if (p[i].life > 0)
            p[alive++] = p[i];
    return alive;
}
