/* Steps through real hand-written assembly: GMP's has no tables, and OpenSSL's has odd ones. */
#include <gmp.h>
#include <openssl/bn.h>
#include <openssl/evp.h>

#include "unwind_stepper.h"

static mpz_t left, right, result;
static BIGNUM *base, *modulus, *power;
static BN_CTX *scratch;
static EVP_CIPHER_CTX *ciphers[3];
static EVP_MD_CTX *digests[3];
static unsigned char data[512];

static void gmp(void)
{
    char text[1024];

    mpz_mul(result, left, right);
    mpz_mul(result, result, result);
    mpz_tdiv_q(result, result, right);
    mpz_mul_2exp(result, result, 13);
    mpz_gcd(result, left, right);
    mpz_get_str(text, 10, left);
    mpz_powm_ui(result, left, 5, right);
}

static void openssl(void)
{
    int size;

    for (size_t i = 0; i < 3; i++) {
        EVP_EncryptUpdate(ciphers[i], data, &size, data, sizeof data);
        EVP_DigestUpdate(digests[i], data, 256);
    }
    BN_mod_exp_mont(power, base, BN_value_one(), modulus, scratch, NULL);
}

static void prepare(void)
{
    const EVP_CIPHER *cipher_kinds[] = {EVP_aes_128_gcm(), EVP_chacha20(), EVP_aes_256_ctr()};
    const EVP_MD *digest_kinds[] = {EVP_sha1(), EVP_sha512(), EVP_md5()};

    mpz_inits(left, right, result, NULL);
    mpz_ui_pow_ui(left, 3, 500);
    mpz_ui_pow_ui(right, 7, 200);
    for (size_t i = 0; i < 3; i++) {
        ciphers[i] = EVP_CIPHER_CTX_new();
        EVP_EncryptInit(ciphers[i], cipher_kinds[i], data, data);
        digests[i] = EVP_MD_CTX_new();
        EVP_DigestInit(digests[i], digest_kinds[i]);
    }
    base = BN_new(), modulus = BN_new(), power = BN_new(), scratch = BN_CTX_new();
    BN_set_bit(base, 500);
    BN_set_bit(modulus, 511);
    BN_add_word(modulus, 111);
}

int main(void)
{
    prepare();
    gmp(); /* Binds symbols, which is slow to step through. */
    openssl();
    stepper_run("gmp", ask_shadow_stack, gmp);
    stepper_run("openssl", ask_shadow_stack, openssl);
    return 0;
}
