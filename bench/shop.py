"""A small Django service: each request queries SQLite through the ORM, and renders and compresses a
page. For gunicorn, as shop:application."""
import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.http import HttpRequest, HttpResponse
from django.template import Context, Engine
from django.urls import path

settings.configure(
    ROOT_URLCONF=__name__, ALLOWED_HOSTS=["127.0.0.1"], SECRET_KEY="unused", USE_TZ=True,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}},
    MIDDLEWARE=[f"django.middleware.{name}" for name in (
        "security.SecurityMiddleware", "gzip.GZipMiddleware", "common.CommonMiddleware",
        "csrf.CsrfViewMiddleware", "clickjacking.XFrameOptionsMiddleware")])
django.setup()

PAGE = Engine().from_string(
    "<table>{% for item in items %}<tr><td>{{ item.name|title }}</td>"
    "<td>{{ item.cents|floatformat:2 }}</td></tr>{% endfor %}</table>")


class Item(models.Model):
    name = models.CharField(max_length=40)
    cents = models.IntegerField()

    class Meta:
        app_label = "shop"


def catalogue(_request: HttpRequest) -> HttpResponse:
    items = Item.objects.filter(cents__gt=100).order_by("name")[:25]
    return HttpResponse(PAGE.render(Context({"items": items})))


with connection.schema_editor() as editor:
    editor.create_model(Item)
Item.objects.bulk_create(Item(name=f"item number {n * 7919 % 500}", cents=n) for n in range(500))

urlpatterns = [path("", catalogue)]
application = get_wsgi_application()
